// Finds the events that should make an automation run immediately, and checks whether a run has handled them.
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

/**
 * A tolerance for comparing times. Flux records run times in whole seconds, and the controller may see a
 * change just before Tagtrail does.
 */
const TIME_TOLERANCE = 2 * SECOND;

/**
 * Finds the events that should start a run at once, such as a reconcile request or a spec change, and that the
 * controller has not acted on yet. It reads only the object's own fields. `fallback` is the time to use for an
 * event that has no timestamp.
 */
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

/** Whether the status shows that the last run used the new image, regardless of when Tagtrail saw the image. */
function hasImage({ observedPolicies }: Automation, { policy }: Trigger): boolean {
  const observed = policy && observedPolicies?.[policy.name];
  return !!observed && observed.tag === policy.image.tag && observed.digest === policy.image.digest;
}

/** Whether the status shows that the last run still used the policy's previous image. */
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

/** A trigger is handled once a run that started at or after the trigger has finished, successfully or not. */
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
      // Up to Flux 2.2, the controller acknowledges a request before it clones, so also require a finished
      // run. The request's annotation may have an earlier time than the time at which Tagtrail saw it.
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
