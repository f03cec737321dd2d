// Finds when a failing automation last retried. Up to Flux 2.2, a repeated failure does not update the
// status, so only Events and metrics show the retries.
import { memoryOf, type Context } from '@/lib/analysis/context';
import { isFresh, seriesOwnedBy } from '@/lib/analysis/health/leader-metrics';
import { eventsOf } from '@/lib/model/links';
import type { Automation } from '@/lib/model/objects';
import { isLive } from '@/lib/model/snapshot';
import { latest, MINUTE } from '@/lib/text/time';
import { SLACK } from './schedule';

/**
 * How long a retry can go unreported. After an initial burst, Kubernetes records only one Event per object in
 * this period. Metrics are never delayed by more than this.
 */
export const HEARTBEAT_SPACING = 5 * MINUTE;

export type Heartbeat = { at: number; label: string };

function lastWarningOf(context: Context, automation: Automation): Heartbeat | null {
  const { snapshot } = context;
  if (!isLive(snapshot, { kind: 'Event', namespace: automation.namespace })) return null;
  const warnings = eventsOf(snapshot, automation).filter(({ warning }) => warning);
  const at = latest([
    memoryOf(context, automation)?.failing?.lastEventAt,
    ...warnings.map(({ lastAt }) => lastAt),
  ]);
  const isOfThisFailure = at !== null && at >= (automation.ready?.changedAt ?? 0) - SLACK;
  return isOfThisFailure ? { at, label: 'Last failure Event' } : null;
}

export function lastRetryOf(context: Context, automation: Automation): Heartbeat | null {
  const { snapshot, metrics } = context;
  const warning = lastWarningOf(context, automation);
  const runs = seriesOwnedBy(metrics?.recent ?? [], automation).find(
    ({ metric }) => metric === 'runs',
  );
  const points = runs && isFresh(runs, snapshot.now) ? runs.points : [];
  const unchanged = points.findLastIndex(({ high }) => high !== points.at(-1)?.high) + 1;
  const at = points[unchanged]?.at;
  // If the run counter never moved in the window, the last run's time is unknown, so prefer the Event.
  if (at === undefined || (warning && (unchanged === 0 || warning.at > at))) return warning;
  return { at, label: unchanged === 0 ? 'No run since at least' : 'Last run in metrics' };
}
