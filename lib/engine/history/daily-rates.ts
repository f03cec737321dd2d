import type { DailyRate } from '@/lib/analysis/memory';
import type { EngineStore } from '@/lib/engine/engine-store';
import { idOf } from '@/lib/model/objects';
import { all, type Snapshot } from '@/lib/model/snapshot';
import { gapOwner } from '@/lib/store/history-store';
import { DAY, HOUR, latest } from '@/lib/text/time';

const LOOK_BACK = 7 * DAY;
/** An object must be watched for this long before its daily rates are reliable enough to report. */
const MIN_WATCHED_TIME = 6 * HOUR;
const MAX_GAPS = 10_000;

function computeWatchedTime(
  history: EngineStore['history'],
  cluster: string,
  namespace: string,
  from: number,
  to: number,
): number {
  const query = { from, to, sharedFrom: 0, limit: MAX_GAPS, offset: 0 };
  const gaps = history.timeline(gapOwner(cluster, namespace), query).items;
  return gaps.reduce(
    (left, { at, until }) => left - (Math.min(until ?? to, to) - Math.max(at, from)),
    to - from,
  );
}

/**
 * Computes the daily number of new tags for each policy, and of pushes and push conflicts for each
 * automation.
 */
export function computeDailyRates(
  history: EngineStore['history'],
  snapshot: Snapshot,
): Map<string, DailyRate> {
  const { cluster, now } = snapshot;
  const since = Math.max(now - LOOK_BACK, history.prunedBefore);
  const tallies = new Map(history.tallies(cluster, since).map((tally) => [idOf(tally), tally]));
  const namespaces = new Map<string, number>();
  const dailyRates = new Map<string, DailyRate>();
  for (const object of [
    ...all(snapshot, 'ImagePolicy'),
    ...all(snapshot, 'ImageUpdateAutomation'),
  ]) {
    const { namespace, createdAt } = object;
    if (!namespaces.has(namespace)) {
      const from = latest([since, history.watched(cluster, namespace)?.from ?? now]) ?? now;
      namespaces.set(namespace, computeWatchedTime(history, cluster, namespace, from, now));
    }
    const watched = Math.min(namespaces.get(namespace) ?? 0, now - (createdAt ?? 0));
    if (watched < MIN_WATCHED_TIME) continue;
    const { tags = 0, pushes = 0, races = 0 } = tallies.get(idOf(object)) ?? {};
    const days = watched / DAY;
    dailyRates.set(idOf(object), { tags: tags / days, pushes: pushes / days, races: races / days });
  }
  return dailyRates;
}
