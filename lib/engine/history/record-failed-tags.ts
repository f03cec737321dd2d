// Remembers which tags failed to roll out, for much longer than their rollouts are kept.
import type { Context } from '@/lib/analysis/context';
import type { FailedTag, ObjectMemory } from '@/lib/analysis/memory';
import { findFailingEarlierTags, STABLE_AFTER } from '@/lib/analysis/trace/failed-tags';
import { running } from '@/lib/analysis/trace/running';
import type { Trace } from '@/lib/analysis/trace/trace';
import { specHasImage, traceInputFor } from '@/lib/analysis/trace/trace-input';

const MAX_FAILED_TAGS = 100;

/**
 * Whether the tag fails on any of the app's workloads. The trace is not enough, because it reports only the
 * workload that is furthest behind.
 */
function isFailing(context: Context, { policy, stop }: Trace, tag: string): boolean {
  if (stop?.cause === 'rollout-stuck') return true;
  const input = traceInputFor(context, policy, tag);
  return input.consumers.some((consumer) => {
    const { release } = consumer;
    // Helm rolls back a failed upgrade, so the workload no longer refers to the failed tag.
    if (release?.failedAttempts && stop?.cause === 'apply-failing' && stop.objects[0] === release)
      return true;
    return (
      specHasImage(consumer, input.wanted) === true &&
      running(input, consumer, input.selectedAt).cause === 'rollout-stuck'
    );
  });
}

export function recordFailedTags(context: Context, memory: ObjectMemory, trace: Trace): void {
  const { policy, tag, stop, stages } = trace;
  if (tag === null) return;
  const failing = [
    ...findFailingEarlierTags(context, policy),
    ...(stop && isFailing(context, trace, tag) ? [tag] : []),
  ];
  const isRunning = !stop && stages.at(-1)?.state === 'done';
  const others = (memory.failedTags ?? [])
    .filter((each) => !failing.includes(each.tag))
    .map((each) =>
      each.tag === tag && isRunning ? { runningSince: context.snapshot.now, ...each } : each,
    );
  const all = [...others, ...[...new Set(failing)].map((each): FailedTag => ({ tag: each }))];
  if (all.length > 0) memory.failedTags = all.slice(-MAX_FAILED_TAGS);
}

/**
 * Call this when an app moves to another tag. A failed tag is removed from the list only if it has since run
 * without problems for `STABLE_AFTER`.
 */
export function clearRecoveredTags(memory: ObjectMemory, now: number): void {
  memory.failedTags &&= memory.failedTags
    .filter(({ runningSince = Infinity }) => now < runningSince + STABLE_AFTER)
    .map(({ tag }) => ({ tag }));
}
