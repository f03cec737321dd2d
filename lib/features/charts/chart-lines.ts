// Converts stored metric series into lines for charts.
import type { Metric } from '@/lib/analysis/series/catalogue';
import {
  COARSE_TIER,
  endOfStep,
  increasesOf,
  ratiosOf,
  rollUp,
  TIERS,
  type Point,
  type Series,
} from '@/lib/analysis/series/series';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { groupBy } from '@/lib/model/group-by';
import type { Ref } from '@/lib/model/identity';
import type { TimeRange } from '@/lib/store/history-store';
import { MINUTE, SECOND } from '@/lib/text/time';

const MAX_POINTS = 360;
/** Samples that are at most this far apart are always connected, with no gap in the line. */
const LONGEST_SCRAPE_INTERVAL = 5 * MINUTE;

/** A null value is drawn as a gap in the line. */
export type LinePoint = { at: number; value: number | null };
type Value = { at: number; value: number };

export class LineReader {
  private readonly series: Series[];
  private readonly step: number;
  private readonly end: number;

  /** If `pod` is omitted, each line shows the highest value across all pods and work queues. */
  constructor(
    { history }: Viewer,
    cluster: ClusterView,
    owner: Ref,
    metrics: readonly Metric[],
    { from, to }: TimeRange,
    pod?: string,
  ) {
    const now = cluster.now();
    const tier = TIERS.find(({ keptFor }) => from >= now - keptFor - MINUTE) ?? COARSE_TIER;
    this.step = tier.step * Math.ceil((to - from) / tier.step / MAX_POINTS);
    this.end = Math.min(to, now);
    const window = { from: from - this.step, to: endOfStep(to, tier.step), step: tier.step };
    this.series = history
      .series(cluster.name, owner, metrics, window)
      .filter((each) => !pod || each.pod === pod)
      .map((each) => ({ ...each, points: rollUp(each.points, this.step) }));
  }

  gauge(metric: Metric): LinePoint[] {
    return this.line(metric, ({ points }) => points.map(({ at, high }) => ({ at, value: high })));
  }

  perSecond(metric: Metric): LinePoint[] {
    // Skip the current time step. It is incomplete, so its rate would be too low.
    return this.line(metric, ({ points }) =>
      increasesOf(points.filter(({ at }) => at <= this.end)).map(({ at, amount, elapsed }) => ({
        at,
        value: (amount / elapsed) * SECOND,
      })),
    );
  }

  /**
   * Returns the ratio of two counters. `spacing` is the normal time between values, which is not drawn as a
   * gap.
   */
  ratio(part: Metric, whole: Metric, spacing?: number): LinePoint[] {
    const wholeOf = (pod: string): Point[] =>
      this.series.find((each) => each.metric === whole && each.pod === pod)?.points ?? [];
    return this.line(part, ({ points, pod }) => ratiosOf(points, wholeOf(pod)), spacing);
  }

  private line(metric: Metric, valuesOf: (series: Series) => Value[], spacing = 0): LinePoint[] {
    const byTime = groupBy(
      this.series.filter((each) => each.metric === metric).flatMap(valuesOf),
      ({ at }) => at,
    );
    const longest = Math.max(2 * this.step, 2 * spacing, LONGEST_SCRAPE_INTERVAL);
    const times = [...byTime.keys()].sort((a, b) => a - b);
    return times.flatMap((at, index): LinePoint[] => {
      const highest = Math.max(...(byTime.get(at) ?? []).map(({ value }) => value));
      const point = { at: Math.min(at, this.end), value: Number(highest.toPrecision(4)) };
      const before = times[index - 1] ?? at;
      return at - before > longest ? [{ at: before + this.step, value: null }, point] : [point];
    });
  }
}
