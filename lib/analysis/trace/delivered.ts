import type { Context } from '@/lib/analysis/context';
import { findCandidateAutomations, repositoryOf } from '@/lib/model/links';
import type { App } from '@/lib/model/objects';
import { perRun } from '@/lib/model/tracking/cached';
import { isRolloutSettled } from '@/lib/model/workloads';
import { choiceOf } from './choice';
import type { Consumer } from './consumer';
import { consumersOf } from './consumers';
import { markerHoldsImage } from './marker-lookup';
import { findBlocker } from './blockers';
import { markersFor, workingMarkersOf } from './policy-markers';
import { servingOf } from './serving';
import { specHasImage } from './trace-input';

/**
 * Returns true if the selected tag runs in every workload, Git has no other tag, and nothing would block the
 * next tag. This is a fast path for the usual case. It reads no commit IDs, so another app's release does not
 * re-evaluate this app.
 */
export const isDelivered = perRun((context: Context, policy: App): boolean => {
  const { snapshot } = context;
  const { selected } = policy;
  const consumers = consumersOf(context, policy);
  const runsIt = (consumer: Consumer): boolean => {
    const { owner, release, resourceSet } = consumer.workload;
    return (
      selected !== null &&
      (owner ?? release ?? resourceSet) !== null &&
      specHasImage(consumer, selected) === true &&
      isRolloutSettled(servingOf(snapshot, consumer, selected, null).rollout)
    );
  };
  if (
    !selected ||
    consumers.length === 0 ||
    !consumers.every(runsIt) ||
    choiceOf(snapshot, policy).preferred
  )
    return false;

  const lines = workingMarkersOf(context, policy);
  if (
    markersFor(context, policy).isUnwritten ||
    lines.some(({ marker }) => markerHoldsImage(marker, selected) === false)
  )
    return false;
  const writers =
    lines.length > 0
      ? lines.flatMap((line) => line.writers)
      : findCandidateAutomations(snapshot, policy);
  const upstream = [repositoryOf(snapshot, policy), policy, ...writers];
  return (
    (writers.length > 0 || policy.kind !== 'ImagePolicy') &&
    upstream.every((object) => !object || findBlocker(context, object) === null)
  );
});
