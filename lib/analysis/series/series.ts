import { DAY, HOUR, MINUTE, SECOND } from '@/lib/text/time';
import type { Metric } from './catalogue';

/** The minimum and maximum sample in the step that ends at `at`. Counters stay cumulative. */
export type Point = { at: number; low: number; high: number };

/**
 * `owner` names a Deployment or an automation. `queue` is a work queue's name or an HTTP status.
 * `queue` and `pod` may be empty.
 */
export type SeriesKey = {
  metric: Metric;
  namespace: string;
  owner: string;
  pod: string;
  queue: string;
};
export type Series = SeriesKey & { points: Point[] };

/** A time range. `from` and `to` are both multiples of `step`. */
export type Window = { from: number; to: number; step: number };

export const FINE_TIER = { step: MINUTE, keptFor: 6 * HOUR };
export const MEDIUM_TIER = { step: 10 * MINUTE, keptFor: 7 * DAY };
export const COARSE_TIER = { step: HOUR, keptFor: Infinity };
export const TIERS = [FINE_TIER, MEDIUM_TIER, COARSE_TIER];

/**
 * The metrics that rules read. `recent` has the last hour in one-minute steps, and `week` has the last week
 * of the metrics that are checked for leaks.
 */
export type Metrics = {
  recent: readonly Series[];
  week: readonly Series[];
  /** Each automation's recent run times, keyed by `namespace/name`. */
  runTimes?: ReadonlyMap<string, number[]>;
  /** Errors from reading the metrics. Each is shown to the user as a blind spot. */
  problems: readonly string[];
};

export function endOfStep(at: number, step: number): number {
  return Math.ceil(at / step) * step;
}

export function windowBefore(now: number, length: number, step: number): Window {
  return { from: endOfStep(now - length, step), to: endOfStep(now, step), step };
}

export function rollUp(points: readonly Point[], step: number): Point[] {
  const rolled: Point[] = [];
  for (const { at, low, high } of points) {
    const last = rolled.at(-1);
    if (last?.at !== endOfStep(at, step)) rolled.push({ at: endOfStep(at, step), low, high });
    else Object.assign(last, { low: Math.min(last.low, low), high: Math.max(last.high, high) });
  }
  return rolled;
}

export type Increase = { at: number; elapsed: number; amount: number };

/** A counter's increase from each point to the next. Steps in which it reset are left out. */
export function increasesOf(points: readonly Point[]): Increase[] {
  return points.flatMap(({ at, high }, index) => {
    const before = points[index - 1];
    return before && high >= before.high
      ? [{ at, elapsed: at - before.at, amount: high - before.high }]
      : [];
  });
}

/** The increase of `part` divided by that of `whole`, for each step in which `whole` increased. */
export function ratiosOf(
  part: readonly Point[],
  whole: readonly Point[],
): { at: number; value: number }[] {
  const parts = new Map(increasesOf(part).map(({ at, amount }) => [at, amount]));
  return increasesOf(whole).flatMap(({ at, amount }) => {
    const gained = parts.get(at);
    return amount > 0 && gained !== undefined ? [{ at, value: gained / amount }] : [];
  });
}

/**
 * Computes run durations from one automation's counters. For a step with several runs, it returns their mean.
 */
export function runTimesIn(series: readonly Series[]): number[] {
  const pointsOf = (metric: Metric): Point[] =>
    series.find((each) => each.metric === metric)?.points ?? [];
  return ratiosOf(pointsOf('runSeconds'), pointsOf('runs')).map(({ value }) => value * SECOND);
}
