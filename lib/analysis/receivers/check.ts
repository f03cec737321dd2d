import type { Severity } from '@/lib/model/finding';
import type { RichEvidence, RichFix } from '@/lib/model/rich-finding';
import type { Text } from '@/lib/text/spans';

/** The steps that a webhook goes through, in order, from the sender to the Receiver's targets. */
export const STEPS = [
  'route',
  'service',
  'port',
  'receiver',
  'events',
  'targets',
  'delivery',
] as const;
export type WebhookStep = (typeof STEPS)[number];

/** `blocks` is true if a failure of this check stops webhooks from reaching any of the Receiver's targets. */
type Check = { step: WebhookStep; severity: Severity; title: string; blocks?: true };

const CHECK_DEFINITIONS = {
  'route-path-mismatch': {
    step: 'route',
    severity: 'critical',
    title: 'Route does not match the webhook path',
    blocks: true,
  },
  'route-not-accepted': {
    step: 'route',
    severity: 'critical',
    title: 'Gateway has not accepted the route',
    blocks: true,
  },
  'route-not-found': {
    step: 'route',
    severity: 'info',
    title: 'No route to the Receiver was found',
  },
  'route-bad-port': {
    step: 'service',
    severity: 'critical',
    title: 'Route uses the wrong Service port',
    blocks: true,
  },
  'route-event-port': {
    step: 'port',
    severity: 'critical',
    title: 'Webhooks are routed to the wrong port',
    blocks: true,
  },
  'netpol-blocks-receiver': {
    step: 'port',
    severity: 'warning',
    title: 'NetworkPolicies block webhooks',
    blocks: true,
  },
  'receiver-unwatched': {
    step: 'receiver',
    severity: 'critical',
    title: 'No controller watches the Receiver',
    blocks: true,
  },
  'receiver-not-ready': {
    step: 'receiver',
    severity: 'critical',
    title: 'Receiver is not ready',
    blocks: true,
  },
  'receiver-suspended': {
    step: 'receiver',
    severity: 'warning',
    title: 'Receiver refuses webhooks while suspended',
    blocks: true,
  },
  'token-empty': { step: 'receiver', severity: 'critical', title: 'Webhook path can be guessed' },
  'gcr-unverified': {
    step: 'receiver',
    severity: 'warning',
    title: 'Google’s token is not verified',
  },
  'events-invalid': {
    step: 'events',
    severity: 'critical',
    title: 'Receiver lists no valid event names',
    blocks: true,
  },
  'events-miss-image-push': {
    step: 'events',
    severity: 'warning',
    title: 'Receiver does not listen for image pushes',
  },
  'events-miss-git-push': {
    step: 'events',
    severity: 'warning',
    title: 'Receiver refuses Git pushes',
  },
  'events-ignored': { step: 'events', severity: 'info', title: 'Event list has no effect' },
  'github-ping-missing': { step: 'events', severity: 'info', title: 'GitHub’s ping is refused' },
  'target-cross-namespace': {
    step: 'targets',
    severity: 'critical',
    title: 'Cross-namespace target is not allowed',
  },
  'target-api-version-missing': {
    step: 'targets',
    severity: 'critical',
    title: 'Target has no apiVersion',
  },
  'target-api-version-unserved': {
    step: 'targets',
    severity: 'critical',
    title: 'Target’s apiVersion is not served',
  },
  'wildcard-without-labels': {
    step: 'targets',
    severity: 'critical',
    title: 'Wildcard target has no matchLabels',
  },
  'target-missing': { step: 'targets', severity: 'critical', title: 'Target does not exist' },
  'filter-reads-spec': {
    step: 'targets',
    severity: 'critical',
    title: 'Filter uses fields that are not available',
  },
  'wildcard-matches-nothing': {
    step: 'targets',
    severity: 'warning',
    title: 'Wildcard target matches nothing',
  },
  'target-suspended': { step: 'targets', severity: 'warning', title: 'Target is suspended' },
  'target-downstream-only': {
    step: 'targets',
    severity: 'warning',
    title: 'Webhooks do not trigger a registry scan',
  },
  'digest-policy-untriggered': {
    step: 'targets',
    severity: 'info',
    title: 'Webhooks do not pick up a re-pushed tag',
  },
  'deliveries-failing': {
    step: 'delivery',
    severity: 'warning',
    title: 'Webhooks are being rejected',
  },
  'no-delivery-seen': {
    step: 'delivery',
    severity: 'info',
    title: 'No webhook delivery has been seen',
  },
} satisfies Record<string, Check>;

export type CheckId = keyof typeof CHECK_DEFINITIONS;
export const CHECKS: Record<CheckId, Check> = CHECK_DEFINITIONS;

/** A failed check. `problem` completes a sentence that starts with "Receiver <name>". */
export type Fault = { id: CheckId; problem: Text; evidence: RichEvidence[]; fix: RichFix };
