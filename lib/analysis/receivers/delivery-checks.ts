import { sumBy } from 'es-toolkit';
import type { Context } from '@/lib/analysis/context';
import { kubectl } from '@/lib/model/commands';
import type { Controller } from '@/lib/model/controller-objects';
import { dataOf } from '@/lib/model/mentions';
import type { RichEvidence } from '@/lib/model/rich-finding';
import { hasPassed, type Snapshot } from '@/lib/model/snapshot';
import { say } from '@/lib/text/spans';
import { HOUR } from '@/lib/text/time';
import { count, listOf, ownWords } from '@/lib/text/words';
import { CHECKS, type Fault, type WebhookStep } from './check';
import { countWebhookResponses, type WebhookResponses } from './deliveries';
import type { Inspection } from './inspection';

/**
 * Fewer rejected webhooks than this in an hour are ignored, since they may be a stray ping or a manual test.
 */
const MIN_REJECTIONS = 3;

/**
 * For each HTTP error status: what it means, and the step whose failed checks would cause it. 404 is left out
 * because it usually comes from internet scanners.
 */
const REJECTIONS: Record<string, { meaning: string; step: WebhookStep | null }> = {
  400: {
    meaning: 'the token is wrong, the payload is invalid, or the event is not in spec.events',
    step: 'events',
  },
  413: { meaning: 'the request body is larger than 3 MiB', step: null },
  500: { meaning: 'a target could not be triggered, or a filter failed', step: 'targets' },
  503: { meaning: 'the Receiver is suspended or not ready', step: 'receiver' },
};

/**
 * Guesses which Receivers rejected webhooks, since the metric does not name the Receiver. It prefers those
 * with a failed check that explains the status, then those with no delivery in the last hour.
 */
function findLikelyRejecters(
  { status }: WebhookResponses,
  inspections: Inspection[],
  snapshot: Snapshot,
): Inspection[] {
  const explained = inspections.filter(({ faults }) =>
    faults.some(
      ({ id }) =>
        CHECKS[id].step === REJECTIONS[status]?.step &&
        (CHECKS[id].severity === 'critical' || CHECKS[id].blocks || id === 'events-miss-git-push'),
    ),
  );
  const withoutRecentDelivery = inspections.filter(({ lastDeliveryAt }) =>
    hasPassed(snapshot, (lastDeliveryAt ?? 0) + HOUR),
  );
  return [explained, withoutRecentDelivery].find((suspects) => suspects.length > 0) ?? inspections;
}

function rejectionFault(
  { snapshot }: Context,
  controller: Controller,
  rejections: WebhookResponses[],
  isOnlyReceiver: boolean,
): Fault {
  const total = sumBy(rejections, ({ recent }) => recent);
  const evidence: RichEvidence[] = rejections.map(({ status, recent }) => ({
    label: `Returned HTTP ${status}`,
    value: ownWords(`${count(recent, 'time')} in the last hour: ${REJECTIONS[status]?.meaning}`),
  }));
  if (!isOnlyReceiver)
    evidence.push({
      label: 'Caveat',
      value: say`The metrics combine all Receivers, so a different Receiver may have rejected these webhooks.`,
    });
  return {
    id: 'deliveries-failing',
    problem: say`${isOnlyReceiver ? 'has' : 'or another Receiver has'} rejected ${count(total, 'webhook')} in the last hour, with HTTP status ${ownWords(listOf(rejections.map(({ status }) => status)))}`,
    evidence,
    fix: {
      text: say`Read notification-controller's log. It names the Receiver and the reason for each rejected webhook.`,
      command: dataOf(
        controller,
        kubectl(
          snapshot,
          controller.namespace,
          'logs',
          `deployment/${controller.name}`,
          '--since=1h',
        ),
      ),
    },
  };
}

const NO_DELIVERY_SEEN: Fault = {
  id: 'no-delivery-seen',
  problem: say`appears to be configured correctly, but Tagtrail has found no sign that it has ever received a webhook`,
  evidence: [
    {
      label: 'Looked for',
      value: say`The annotation that a webhook leaves on the Receiver's targets, and HTTP 200 responses in the metrics`,
    },
  ],
  fix: {
    text: say`On the Receivers page, press Listen for a delivery. Then send a test webhook from your registry, Git host or CI job.`,
  },
};

/**
 * Checks whether webhooks are being rejected or have never arrived. `inspectPeers` inspects all of the
 * controller's Receivers. It is a callback because that work is needed only after a rejection.
 */
export function deliveryFaults(
  context: Context,
  controller: Controller | null,
  inspection: Inspection,
  inspectPeers: () => Inspection[],
): Fault[] {
  const { faults, reached, lastDeliveryAt } = inspection;
  const answers = controller ? countWebhookResponses(context, controller) : [];
  const rejections = answers.filter(
    ({ status, recent }) => Object.hasOwn(REJECTIONS, status) && recent >= MIN_REJECTIONS,
  );
  const peers = rejections.length > 0 ? inspectPeers() : [];
  const ownRejections = rejections.filter((each) =>
    findLikelyRejecters(each, peers, context.snapshot).includes(inspection),
  );
  if (controller && ownRejections.length > 0)
    return [rejectionFault(context, controller, ownRejections, peers.length === 1)];
  const hasAccepted = answers.some(({ status, total }) => status === '200' && total > 0);
  const hasNoProblems = faults.every(({ id }) => CHECKS[id].severity === 'info');
  return hasNoProblems && reached.length > 0 && lastDeliveryAt === null && !hasAccepted
    ? [NO_DELIVERY_SEEN]
    : [];
}
