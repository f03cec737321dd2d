import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { FINE_TIER, runTimesIn, windowBefore } from '@/lib/analysis/series/series';
import { keyOf } from '@/lib/model/objects';
import { all, type Snapshot } from '@/lib/model/snapshot';
import type { SeriesStore } from '@/lib/store/series-store';

const MAX_RUN_TIMES = 60;

/**
 * Reads each automation's recent run durations. It yields to the event loop often, so that requests are not
 * blocked.
 */
export async function readRunTimes(
  store: Pick<SeriesStore, 'read'>,
  snapshot: Snapshot,
  signal: AbortSignal,
): Promise<Map<string, number[]>> {
  const window = windowBefore(snapshot.now, FINE_TIER.keptFor, FINE_TIER.step);
  const runTimes = new Map<string, number[]>();
  for (const automation of all(snapshot, 'ImageUpdateAutomation')) {
    if (signal.aborted) break;
    const series = store.read(snapshot.cluster, automation, ['runs', 'runSeconds'], window);
    runTimes.set(keyOf(automation), runTimesIn(series).slice(-MAX_RUN_TIMES));
    await yieldToOthers();
  }
  return runTimes;
}
