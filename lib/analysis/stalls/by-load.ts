// Uses a controller's queue metrics to decide whether a late object is hung or only waiting. The metrics do
// not name objects. However, the queue is first in, first out, so the objects that occupy the workers are the
// ones that were due first.
import type { Load } from '@/lib/analysis/health/workers';
import { formatAge, MINUTE, SECOND } from '@/lib/text/time';
import { SLACK, type Schedule } from './schedule';

/** Due times this close together count as equal, because Flux records run times in whole seconds. */
const TIME_TOLERANCE = 2 * SECOND;
/** Metrics older than this cannot show that the workers are healthy, because a run may have hung since. */
const MAX_READING_AGE = 3 * MINUTE;

export type LoadVerdict =
  { cause: 'hung-run' | 'workers-exhausted' | null; basis: string } | 'waiting' | null;

type Facts = {
  load: Load;
  /** The due times of the objects in the queue that are already due, earliest first. */
  dueTimes: readonly number[];
  isQuiet: boolean;
  now: number;
};

/** Classifies a late object as stalled or waiting. Returns null if the metrics are inconclusive. */
export function classifyByLoad(
  schedule: Schedule,
  { load, dueTimes, isQuiet, now }: Facts,
): LoadVerdict {
  const { busy, workers, depth, longestRun, isStuck } = load;
  const isAmongFirst = (places: number): boolean =>
    (dueTimes[places] ?? Infinity) > schedule.dueAt + TIME_TOLERANCE;
  const isFull = busy !== null && busy >= workers;
  if (isStuck) {
    const hung = `One of the controller's workers has been busy with the same run for ${formatAge(longestRun)}`;
    if (schedule.started)
      return {
        cause: 'hung-run',
        basis: `${hung}, and this object's run has started but not finished.`,
      };
    if (busy !== null && !isFull && isAmongFirst(Math.max(busy, 1))) {
      return {
        cause: 'hung-run',
        basis: `${hung}. Other workers are free, so this object is not just waiting in the queue.`,
      };
    }
    if (isAmongFirst(isFull && isQuiet ? workers : 1))
      return {
        cause: 'hung-run',
        basis: `${hung}. This object was due to run before the others that are waiting, so it is probably the one that is hung.`,
      };
    if (!isFull || !isQuiet) return null;
    const place =
      (dueTimes[workers - 1] ?? Infinity) < schedule.dueAt - TIME_TOLERANCE
        ? 'This object was due after the hung runs, so it is waiting behind them in the queue.'
        : 'This object was due at the same time as others, so its run may be hung or still waiting in the queue.';
    return {
      cause: 'workers-exhausted',
      basis: `${hung}. No worker is free, and no runs are finishing. ${place}`,
    };
  }
  if (schedule.started || now - load.at > MAX_READING_AGE) return null;
  if (isFull && (depth ?? 0) > 0 && longestRun <= schedule.runLimit) return 'waiting';
  const isIdle = busy === 0 && depth === 0 && load.at - MINUTE > schedule.deadline - SLACK;
  return isIdle
    ? {
        cause: null,
        basis: 'This object is overdue, even though no worker is busy and the queue is empty.',
      }
    : null;
}
