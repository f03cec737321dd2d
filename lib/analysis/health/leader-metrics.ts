// The metrics of a controller's current leader process. Standbys and earlier pods are ignored.
import type { Context } from '@/lib/analysis/context';
import { METRICS, type Metric } from '@/lib/analysis/series/catalogue';
import { FINE_TIER, type Point, type Series } from '@/lib/analysis/series/series';
import { findGrowths, type Growth } from '@/lib/analysis/series/trend';
import type { Controller } from '@/lib/model/controller-objects';
import { groupBy } from '@/lib/model/group-by';
import { leaderOf, podsOf } from '@/lib/model/pods';
import { all } from '@/lib/model/snapshot';
import { cached } from '@/lib/model/tracking/cached';
import { latest, MINUTE, SECOND } from '@/lib/text/time';

/** Samples older than this are ignored. Prometheus uses the same limit to decide that a series is stale. */
export const MAX_SAMPLE_AGE = 5 * MINUTE;

export type LeaderMetrics = {
  pod: string;
  /** When this process became the leader, if that is known. */
  since: number | null;
  /** Only the series that are still being reported. */
  recent: Series[];
  week: Series[];
};

const byOwner = cached((series: readonly Series[]) =>
  groupBy(series, ({ namespace, owner }) => `${namespace}/${owner}`),
);

export function seriesOwnedBy(
  series: readonly Series[],
  { namespace, name }: { namespace: string; name: string },
): Series[] {
  return byOwner(series).get(`${namespace}/${name}`) ?? [];
}

export function isFresh({ points }: Series, now: number): boolean {
  return (points.at(-1)?.at ?? 0) > now - MAX_SAMPLE_AGE;
}

function collectLeaderMetrics(
  { snapshot, metrics }: Context,
  controller: Controller,
): LeaderMetrics | null {
  if (!metrics) return null;
  const fresh = seriesOwnedBy(metrics.recent, controller).filter(
    (each) => each.pod && isFresh(each, snapshot.now),
  );
  const leader = leaderOf(snapshot, controller);
  const [only, second] = new Set(fresh.map(({ pod }) => pod));
  // When neither pods nor a Lease can be read, a single pod in the metrics is taken as the leader.
  const pod = leader?.name ?? (podsOf(snapshot, controller).length === 0 && !second ? only : null);
  const own = fresh.filter((each) => each.pod === pod);
  const startedAt = own.find(({ metric }) => metric === 'startTime')?.points.at(-1)?.high;
  const since = latest([leader?.since, startedAt && startedAt * SECOND]);
  // Drop the time step in which the process started: it also holds the previous process's last samples.
  const recent = own
    .map((each) => ({
      ...each,
      points: each.points.filter(({ at }) => at - FINE_TIER.step >= (since ?? 0)),
    }))
    .filter(({ points }) => points.length > 0);
  if (!pod || own.length === 0) return null;
  const week = seriesOwnedBy(metrics.week, controller).filter(
    (each) => each.pod === pod && own.some(({ metric }) => metric === each.metric),
  );
  return { pod, since, recent, week };
}

const allLeaderMetrics = cached(
  (context: Context) =>
    new Map(
      all(context.snapshot, 'Deployment').map((each) => [
        each,
        collectLeaderMetrics(context, each),
      ]),
    ),
);

export function leaderMetricsOf(context: Context, controller: Controller): LeaderMetrics | null {
  return allLeaderMetrics(context).get(controller) ?? null;
}

export function recentPointsOf({ recent }: LeaderMetrics, metric: Metric, queue = ''): Point[] {
  return recent.find((each) => each.metric === metric && each.queue === queue)?.points ?? [];
}

export function weekPointsOf({ week }: LeaderMetrics, metric: Metric): Point[] | null {
  return week.find((each) => each.metric === metric)?.points ?? null;
}

/**
 * Whether there are metrics from the controller itself. cAdvisor's metrics do not cover workers or
 * goroutines.
 */
export function hasOwnMetrics({ recent, week }: LeaderMetrics): boolean {
  return [...recent, ...week].some(({ metric }) => METRICS[metric].scope !== 'container');
}

// Fitted trends are cached, because rules run far more often than the metrics change.
const growthCache = cached<Point[], Map<number | null, Growth[]>>(() => new Map());

export function findMetricGrowths(vitals: LeaderMetrics, metric: Metric): Growth[] {
  const points = weekPointsOf(vitals, metric);
  if (!points) return [];
  const growths = growthCache(points).get(vitals.since) ?? findGrowths(points, vitals.since);
  growthCache(points).set(vitals.since, growths);
  return growths;
}
