// Detects leaks, meaning growth that is never released. It analyses the "floor" of a series: for each point
// in time, the lowest value from that time until now. A sawtooth or a temporary burst has a flat floor.
import { HOUR, MINUTE } from '@/lib/text/time';
import { quantile } from './quantile';
import type { Point } from './series';

const WARM_UP = 20 * MINUTE;
const SHORTEST_SPAN = 3 * HOUR;
/** How long a process must be observed before a trend can be detected. */
export const MIN_TREND_DURATION = 3.5 * HOUR;
const PARTS = 6;
const FEWEST_POINTS = 10;
const FITTED_POINTS = 48;

export type Growth = {
  from: number;
  to: number;
  /** The floor at `from` and at `to`. */
  first: number;
  last: number;
  /** How fast the floor rises, per millisecond. */
  rate: number;
  /** The growth starts at the first data point, so it may have begun earlier. */
  isFromStart: boolean;
};

type Level = { at: number; value: number };

function floorOf(points: readonly Point[]): Level[] {
  let least = Infinity;
  return points
    .toReversed()
    .map(({ at, low }) => ({ at, value: (least = Math.min(least, low)) }))
    .reverse();
}

/**
 * Samples the floor at the start of each of `parts` equal parts. The very end is left out, because
 * a later drop may still lower it.
 */
function sampleFloor(floor: readonly Level[], parts: number): Level[] {
  const starts = Array.from({ length: parts }, (_, index) =>
    Math.floor((index * floor.length) / parts),
  );
  return [...new Set(starts)].flatMap((index) => floor[index] ?? []);
}

function slope(from: Level | undefined, to: Level | undefined): number {
  return from && to ? (to.value - from.value) / (to.at - from.at) : NaN;
}

/**
 * The Theil–Sen estimate: the median of the slopes between all pairs of points, which outliers barely affect.
 */
function robustSlope(levels: readonly Level[]): number {
  const slopes = levels.flatMap((from, index) =>
    levels.slice(index + 1).map((to) => slope(from, to)),
  );
  return quantile(slopes, 0.5);
}

function slopesOf(samples: readonly Level[]): number[] {
  return samples.slice(1).map((sample, index) => slope(samples[index], sample));
}

function isSteady(samples: readonly Level[]): boolean {
  const overall = slope(samples[0], samples.at(-1));
  const slopes = slopesOf(samples);
  const isSpread = slopes.filter((each) => each >= overall / 4).length >= 3;
  const hasStep = slopes.some((each) => each > overall * 3);
  // Growth during warm-up slows down, and a leak does not. The slowdown is slight at first, so a short span
  // must keep more of its overall rate to count as a leak.
  const isShort = (samples.at(-1)?.at ?? 0) - (samples[0]?.at ?? 0) < 8 * HOUR;
  const isOngoing = slope(samples.at(-3), samples.at(-1)) >= overall * (isShort ? 0.75 : 0.5);
  return overall > 0 && isSpread && !hasStep && isOngoing;
}

function fitGrowth(points: readonly Point[], isWhole: boolean): Growth | null {
  const floor = floorOf(points);
  const samples = sampleFloor(floor, PARTS);
  const [firstSample, lastSample, end] = [samples[0], samples.at(-1), floor.at(-1)];
  if (!firstSample || !lastSample || !end || !isSteady(samples)) return null;
  // Skip any flat stretch before the growth began, which would lower the fitted rate.
  const barelyRisen = firstSample.value + (lastSample.value - firstSample.value) / 100;
  const onset = floor.findLast(({ value }) => value <= barelyRisen) ?? firstSample;
  const start = onset.at - firstSample.at > (end.at - firstSample.at) / 12 ? onset : firstSample;
  // The growth itself must last long enough, or the last rise of a sawtooth would count as a leak.
  if (end.at - start.at < SHORTEST_SPAN) return null;
  const confirmed = floor.filter(({ at }) => at >= start.at && at <= lastSample.at);
  const rate = robustSlope(sampleFloor(confirmed, FITTED_POINTS));
  const last = Math.min(lastSample.value + rate * (end.at - lastSample.at), end.value);
  return rate > 0
    ? {
        from: start.at,
        to: end.at,
        first: start.value,
        last,
        rate,
        isFromStart: isWhole && start === firstSample,
      }
    : null;
}

/**
 * Returns true if recent growth passes two comparisons with the earlier points. At least half of the rise
 * must be above the earlier points' usual peak, which rules out the rising part of a slow cycle. The rate must
 * also be at least 80% of the earlier rate, which rules out a warm-up that is levelling off.
 */
function exceedsEarlier(
  earlier: readonly Point[],
  whole: readonly Level[],
  growth: Growth,
): boolean {
  const usualTop = quantile(
    earlier.map(({ low }) => low),
    0.95,
  );
  const earlierRate = quantile(slopesOf(sampleFloor(whole.slice(0, earlier.length), PARTS)), 0.5);
  const isNewHigh = growth.last - usualTop >= (growth.last - growth.first) / 2;
  return isNewHigh && growth.rate >= earlierRate * 0.8;
}

/**
 * Finds periods of steady growth that continue until now, longest first. `since` is when the process became
 * leader.
 */
export function findGrowths(all: readonly Point[], since: number | null): Growth[] {
  const points = all.filter(({ at, low }) => at >= (since ?? 0) + WARM_UP && low > 0);
  const whole = floorOf(points);
  const growths: Growth[] = [];
  for (let length = points.length; length >= FEWEST_POINTS; length = Math.floor(length * 0.6)) {
    const [earlier, window] = [points.slice(0, -length), points.slice(-length)];
    if ((window.at(-1)?.at ?? 0) - (window[0]?.at ?? 0) < SHORTEST_SPAN) break;
    const growth = fitGrowth(window, earlier.length === 0);
    if (growth && (earlier.length === 0 || exceedsEarlier(earlier, whole, growth)))
      growths.push(growth);
  }
  return growths;
}

/**
 * How much the floor of `points` rose while another series was growing. Null if `points` cover less than half
 * of that period.
 */
export function riseDuring(points: readonly Point[], { from, to }: Growth): number | null {
  const samples = sampleFloor(floorOf(points.filter(({ at }) => at >= from)), PARTS);
  const [start, lastSample] = [samples[0], samples.at(-1)];
  if (!start || !lastSample || lastSample.at - start.at < (to - from) / 2) return null;
  return slope(start, lastSample) * (to - from);
}
