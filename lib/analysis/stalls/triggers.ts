// What must make an automation run at once, and whether a run has answered it.
import type { Trigger } from '@/lib/analysis/memory';
import { selects } from '@/lib/model/links';
import type { Automation } from '@/lib/model/objects';
import { find, type Snapshot } from '@/lib/model/snapshot';
import {
  failureOf,
  hasUnhandledRequest,
  hasUnobservedSpec,
  isInProgress,
} from '@/lib/model/status';
import { SECOND } from '@/lib/text/time';

/** Run times are whole seconds, and the controller may see a change just before Tagtrail does. */
const TIME_TOLERANCE = 2 * SECOND;

/** The unhandled triggers that can be read from the object alone. One with no time gets `fallback`. */
export function triggersInStatus(
  automation: Automation,
  isLegacy: boolean,
  fallback: number | null,
): Trigger[] {
  const dated: [Trigger['kind'], number | null][] = [];
  const { request, specChangedAt, lastRunAt } = automation;
  if (hasUnhandledRequest(automation)) dated.push(['request', request?.at ?? fallback]);
  else if (isLegacy && request) dated.push(['request', request.at]);
  if (hasUnobservedSpec(automation)) {
    const isSinceLastRun = specChangedAt !== null && specChangedAt >= (lastRunAt ?? 0);
    dated.push(['spec', isSinceLastRun ? specChangedAt : fallback]);
  }
  return dated.flatMap(([kind, at]) => (at === null ? [] : [{ kind, at, notBefore: at }]));
}

/** Whether the last run is known to have worked from the new image, however late Tagtrail saw that. */
function hasImage({ observedPolicies }: Automation, { policy }: Trigger): boolean {
  const observed = policy && observedPolicies?.[policy.name];
  return !!observed && observed.tag === policy.image.tag && observed.digest === policy.image.digest;
}

/** Whether the last run is known to have worked from the policy's earlier image. */
function missedImage(snapshot: Snapshot, automation: Automation, { policy }: Trigger): boolean {
  if (!policy || !automation.observedPolicies || failureOf(automation)) return false;
  const current = find(snapshot, 'ImagePolicy', {
    namespace: automation.namespace,
    name: policy.name,
  });
  if (!current || !selects(automation, current)) return false;
  const observed = automation.observedPolicies[policy.name];
  return observed?.tag !== policy.image.tag && observed?.tag !== current.selected?.tag;
}

/** A trigger is answered by a finished run that started at or after it, with any outcome. */
export function isTriggerHandled(
  snapshot: Snapshot,
  automation: Automation,
  trigger: Trigger,
  isLegacy: boolean,
): boolean {
  if (isInProgress(automation)) return false;
  const startedSince = (at: number): boolean => (automation.lastRunAt ?? 0) >= at;
  switch (trigger.kind) {
    case 'spec':
      return !hasUnobservedSpec(automation) || startedSince(trigger.at + SECOND);
    case 'request': {
      if (hasUnhandledRequest(automation)) return startedSince(trigger.at);
      if (!isLegacy) return true;
      // Up to Flux 2.2 a request is acknowledged before the clone, so look for a run too. The time in the request's
      // annotation may be earlier than when Tagtrail saw it.
      const requestedAt = Math.min(trigger.notBefore, automation.request?.at ?? Infinity);
      return startedSince(requestedAt - TIME_TOLERANCE);
    }
    case 'image':
      if (startedSince(trigger.at) || hasImage(automation, trigger)) return true;
      return (
        startedSince(trigger.notBefore - TIME_TOLERANCE) &&
        !missedImage(snapshot, automation, trigger)
      );
  }
}

export function describeTrigger({ kind, policy }: Trigger): string {
  if (kind === 'image') return `the new image selected by policy ${policy?.name}`;
  return kind === 'request' ? 'a reconcile request' : 'a change to its spec';
}
