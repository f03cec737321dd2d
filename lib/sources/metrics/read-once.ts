import { ALL_METRICS, TREND_METRICS } from '@/lib/analysis/series/catalogue';
import {
  FINE_TIER,
  MEDIUM_TIER,
  runTimesIn,
  windowBefore,
  type Metrics,
} from '@/lib/analysis/series/series';
import { groupBy } from '@/lib/model/group-by';
import { keyOf } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { HOUR } from '@/lib/text/time';
import type { MetricsSource } from './source';

const NO_TREND =
  'Leaks and throttling were not checked, because that needs metrics over time and this command scrapes only once. Pass --prometheus-url, or run tagtrail serve.';

/** Reads metrics as of the snapshot's time, without using the store. */
export async function readMetricsOnce(source: MetricsSource, snapshot: Snapshot): Promise<Metrics> {
  if (snapshot.objects.Deployment.size === 0) return { recent: [], week: [], problems: [] };
  const recent = await source.read(
    snapshot,
    ALL_METRICS,
    windowBefore(snapshot.now, HOUR, FINE_TIER.step),
  );
  if (recent.series.length === 0) return { recent: [], week: [], problems: recent.problems };
  const week = source.keepsHistory
    ? await source.read(
        snapshot,
        TREND_METRICS,
        windowBefore(snapshot.now, MEDIUM_TIER.keptFor, MEDIUM_TIER.step),
      )
    : { series: [], problems: [NO_TREND] };
  return {
    recent: recent.series,
    week: week.series,
    runTimes: new Map(
      [...groupBy(recent.series, ({ namespace, owner }) => keyOf({ namespace, name: owner }))].map(
        ([key, series]) => [key, runTimesIn(series)],
      ),
    ),
    problems: [...new Set([...recent.problems, ...week.problems])],
  };
}
