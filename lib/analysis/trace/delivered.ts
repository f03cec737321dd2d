import type { Context } from '@/lib/analysis/context';
import type { Destination } from '@/lib/analysis/destinations/destination';
import { destinationsOf } from '@/lib/analysis/destinations/destinations';
import { markerHoldsImage } from '@/lib/analysis/destinations/marker-lookup';
import type { ImageRef } from '@/lib/model/identity';
import { repositoryOf } from '@/lib/model/links';
import { scansForItself, type App } from '@/lib/model/objects';
import { perRun } from '@/lib/model/tracking/cached';
import { isRolloutSettled } from '@/lib/model/workloads';
import { findBlocker } from './blockers';
import { choiceOf } from './choice';
import { servingOf } from './serving';
import { specHasImage } from './trace-input';

function isDeliveredTo(context: Context, destination: Destination, selected: ImageRef): boolean {
  const { app, consumer, lines, automations, fault, isManual } = destination;
  if (!consumer || fault) return false;
  const { owner, release, resourceSet } = consumer.workload;
  return (
    (owner ?? release ?? resourceSet) !== null &&
    specHasImage(consumer, selected) === true &&
    isRolloutSettled(servingOf(context.snapshot, consumer, selected, null).rollout) &&
    lines.every(({ marker }) => markerHoldsImage(marker, selected) !== false) &&
    (automations.length > 0 || isManual || scansForItself(app))
  );
}

/** Returns true if the selected tag runs in every destination, and Git has no other tag. */
export const runsEverywhere = perRun((context: Context, policy: App): boolean => {
  const { selected } = policy;
  return (
    selected !== null &&
    destinationsOf(context, policy).every((each) => isDeliveredTo(context, each, selected))
  );
});

/**
 * Returns true if the selected tag runs everywhere, and nothing would block the next tag. This is a fast path for
 * the usual case. It reads no commit IDs, so another app's release does not re-evaluate this app.
 */
export const isDelivered = perRun((context: Context, policy: App): boolean => {
  const { snapshot } = context;
  return (
    runsEverywhere(context, policy) &&
    destinationsOf(context, policy).every(({ automations }) =>
      automations.every((automation) => findBlocker(context, automation) === null),
    ) &&
    !choiceOf(snapshot, policy).preferred &&
    [repositoryOf(snapshot, policy), policy].every((each) => !each || !findBlocker(context, each))
  );
});
