// The tags that are known to have failed. No advice leads back to one of them.
import { memoryOf, type Context } from '@/lib/analysis/context';
import { selectTag, type TagPolicy } from '@/lib/analysis/tags/select-tag';
import type { App } from '@/lib/model/objects';
import { hasPassed } from '@/lib/model/snapshot';
import { MINUTE } from '@/lib/text/time';
import { canonicalImageOf, tagsSeenBy } from './choice';
import { appsOnImage, consumersOf } from './consumers';
import { findPodsAndReplicaSets, troubleOf } from './pod-trouble';

/** A pod in a crash loop can look ready for a moment. Kubernetes also resets its back-off after ten minutes. */
export const STABLE_AFTER = 10 * MINUTE;

const IMAGE_PROBLEMS = ['crash', 'out-of-memory', 'image-pull'];

/** Whether Tagtrail saw the tag run for a good while before the app moved on to another. */
function ranStably(context: Context, app: App, tag: string): boolean {
  const rollouts = memoryOf(context, app)?.rollouts ?? [];
  return rollouts.some(
    (each, index) =>
      each.tag === tag &&
      each.isOver &&
      (each.times.running ?? Infinity) + STABLE_AFTER <= (rollouts[index + 1]?.times.selected ?? 0),
  );
}

/** The earlier tags whose pods are still there, and still fail. */
export function findFailingEarlierTags(context: Context, app: App): string[] {
  return consumersOf(context, app).flatMap(({ workload, images }) => {
    const image = images[0]?.name ?? '';
    const tags = findPodsAndReplicaSets(context, workload)
      .flatMap((part) => part.images)
      .filter(({ name, tag }) => name === image && tag && tag !== app.selected?.tag)
      .map(({ tag }) => tag)
      // The app's readers may not be allowed to know what else runs in another namespace.
      .filter((tag) => workload.namespace === app.namespace || tag === app.previous?.tag);
    return [...new Set(tags)].filter((tag) => {
      const trouble = troubleOf(context, workload, image, { tag, digest: null });
      return (
        trouble !== null &&
        IMAGE_PROBLEMS.includes(trouble.problem) &&
        hasPassed(context.snapshot, trouble.settlesAt) &&
        !ranStably(context, app, tag)
      );
    });
  });
}

function recordedFailuresOf(context: Context, app: App): string[] {
  return (memoryOf(context, app)?.failedTags ?? [])
    .filter(
      ({ runningSince }) =>
        runningSince === undefined || !hasPassed(context.snapshot, runningSince + STABLE_AFTER),
    )
    .map(({ tag }) => tag);
}

/**
 * The tags that failed for this app, and those that failed for another app on the same image, such as in staging,
 * unless this app runs them or ran them well. `isVisible` says which other apps the reader may know about.
 */
export function findFailedTags(
  context: Context,
  app: App,
  isVisible = (other: App): boolean => other.namespace === app.namespace,
): string[] {
  const { snapshot } = context;
  const elsewhere = appsOnImage(snapshot, canonicalImageOf(snapshot, app))
    .filter((other) => other !== app && isVisible(other))
    .flatMap((other) => recordedFailuresOf(context, other))
    .filter((tag) => tag !== app.selected?.tag && !ranStably(context, app, tag));
  return [
    ...new Set([
      ...recordedFailuresOf(context, app),
      ...findFailingEarlierTags(context, app),
      ...elsewhere,
    ]),
  ];
}

/** The failed tag that an app would move to if it had these rules, if there is one. */
export function findFailedSelection(context: Context, app: App, rules: TagPolicy): string | null {
  const failed = findFailedTags(context, app);
  const present = app.selected ? [app.selected.tag] : [];
  const tags = [...present, ...tagsSeenBy(context.snapshot, app), ...failed];
  const { selected } = selectTag(rules, tags);
  return selected && failed.includes(selected) && !present.includes(selected) ? selected : null;
}
