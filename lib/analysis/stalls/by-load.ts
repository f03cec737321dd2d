// What the queue metrics say about one late object. They name no object, but the queue is first
// come, first served: whatever holds the workers fell due before whatever waits for them.
import type { Load } from '@/lib/analysis/health/workers';
import { formatAge, MINUTE, SECOND } from '@/lib/text/time';
import { SLACK, type Schedule } from './schedule';

/** Run times are whole seconds. */
const TIME_TOLERANCE = 2 * SECOND;
/** An older reading may be from before a run hung. */
const MAX_READING_AGE = 3 * MINUTE;

export type LoadVerdict =
  { cause: 'hung-run' | 'workers-exhausted' | null; basis: string } | 'waiting' | null;

type Facts = {
  load: Load;
  /** When each due object in the queue fell due, ascending. */
  dueTimes: readonly number[];
  isQuiet: boolean;
  now: number;
};

/** Null when the metrics do not settle it. */
export function classifyByLoad(
  schedule: Schedule,
  { load, dueTimes, isQuiet, now }: Facts,
): LoadVerdict {
  const { busy, workers, depth, longestRun, isStuck } = load;
  const isAmongFirst = (places: number): boolean =>
    (dueTimes[places] ?? Infinity) > schedule.dueAt + TIME_TOLERANCE;
  const isFull = busy !== null && busy >= workers;
  if (isStuck) {
    const hung = `A worker has been on one run for ${formatAge(longestRun)}`;
    if (schedule.started)
      return { cause: 'hung-run', basis: `${hung}, and this run was begun and has not ended.` };
    if (busy !== null && !isFull && isAmongFirst(Math.max(busy, 1))) {
      return {
        cause: 'hung-run',
        basis: `${hung} while others are free, so this one is not waiting its turn.`,
      };
    }
    if (isAmongFirst(isFull && isQuiet ? workers : 1))
      return { cause: 'hung-run', basis: `${hung}, and this one was among the first to fall due.` };
    if (!isFull || !isQuiet) return null;
    const place =
      (dueTimes[workers - 1] ?? Infinity) < schedule.dueAt - TIME_TOLERANCE
        ? 'This one fell due later, so it waits behind them.'
        : 'This one fell due together with others, so it may be hung or waiting.';
    return {
      cause: 'workers-exhausted',
      basis: `${hung}, no worker is free, and nothing finishes. ${place}`,
    };
  }
  if (schedule.started || now - load.at > MAX_READING_AGE) return null;
  if (isFull && (depth ?? 0) > 0 && longestRun <= schedule.runLimit) return 'waiting';
  const isIdle = busy === 0 && depth === 0 && load.at - MINUTE > schedule.deadline - SLACK;
  return isIdle ? { cause: null, basis: 'No worker is busy and the queue is empty.' } : null;
}
