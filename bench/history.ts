// Measures the size of 30 days of history for 1,000 automations, and the time to read, write and prune it.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile } from '@/lib/analysis/series/quantile';
import { FINE_TIER } from '@/lib/analysis/series/series';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { createViewer } from '@/lib/auth/scope/viewer';
import { buildActivityStrip } from '@/lib/features/automations/strip';
import { incidentsPage } from '@/lib/features/incidents/incidents';
import { readTimelineEntries } from '@/lib/features/timeline/timeline';
import { Runtime } from '@/lib/server/runtime';
import { Store } from '@/lib/store/store';
import { DAY, HOUR, MINUTE } from '@/lib/text/time';
import { ask, demoViewer, type Asker } from '@/tests/support/demo';
import { automationKey, AUTOMATIONS, fillHistory, fillMetrics } from './history-fill';
import { CLUSTER, samplesFrom, type Samples } from './history-samples';

const RETENTION = 30 * DAY;
const ROUNDS = 15;
const STRIPS_SHOWN = 50;
/** The page size is small enough that one day of history also fills a whole page. */
const PAGE = 10;

/** The results of one measurement on a day of history and on a month of history. */
export type Pair = { day: number; month: number };

/** Times are medians in milliseconds, unless the name says otherwise. */
export type HistoryFigures = {
  megabytes: Pair;
  /** The time to read the last 24 hours of one automation's timeline. */
  timelineMs: Pair;
  /**
   * The time to read an automation's newest timeline entries, with no time range, and to count all its
   * entries.
   */
  timelinePageMs: Pair;
  /** The time to read all the activity strips that one overview page shows. */
  stripsMs: Pair;
  incidentsPageMs: Pair;
  /** The time to count a week's tags and pushes. The advice rules repeat this count every ten minutes. */
  talliesMs: Pair;
  /** The time to record one run without changes for every automation, which is one minute of activity. */
  minuteOfRunsMs: number;
  /** The time to save the results of one metrics poll. */
  metricsPollMs: number;
  /** The time to open and check the database file. This and `pruneMs` are single measurements, not medians. */
  openMs: number;
  pruneMs: number;
  pruneLongestPauseMs: number;
};

type Read = 'timelineMs' | 'timelinePageMs' | 'stripsMs' | 'incidentsPageMs' | 'talliesMs';

function timeOf(work: () => unknown): number {
  const startedAt = performance.now();
  work();
  return performance.now() - startedAt;
}

/**
 * Times `work` on both stores. It alternates between them, so that other load on the machine slows both
 * equally.
 */
function compare(day: Asker, month: Asker, work: (viewer: Asker) => unknown, share = 1): Pair {
  const times: Record<keyof Pair, number[]> = { day: [], month: [] };
  for (let round = 0; round < ROUNDS; round += 1) {
    times.day.push(timeOf(() => work(day)) / share);
    times.month.push(timeOf(() => work(month)) / share);
  }
  return { day: quantile(times.day, 0.5), month: quantile(times.month, 0.5) };
}

function timeReads(
  day: Asker,
  month: Asker,
  cluster: ClusterView,
  now: number,
): Record<Read, Pair> {
  const keys = Array.from({ length: AUTOMATIONS }, (_, index) => automationKey(index));
  const timelines = (from: number, limit: number) => (viewer: Asker) => {
    const scoped = createViewer(viewer.runtime, viewer.caller);
    for (const key of keys)
      readTimelineEntries(scoped, cluster, key, { from, to: now, limit, offset: 0 });
  };
  const shown = keys
    .slice(0, STRIPS_SHOWN)
    .map((key) => ({ ...key, kind: 'ImageUpdateAutomation', createdAt: 0 }) as const);
  return {
    timelineMs: compare(day, month, timelines(now - DAY, 1000), AUTOMATIONS),
    timelinePageMs: compare(day, month, timelines(0, PAGE), AUTOMATIONS),
    stripsMs: compare(day, month, ({ runtime, caller }) => {
      const { history } = createViewer(runtime, caller);
      return shown.map((each) => buildActivityStrip(history, CLUSTER, each, now));
    }),
    incidentsPageMs: compare(day, month, (viewer) => ask(viewer, incidentsPage)),
    talliesMs: compare(day, month, ({ runtime }) =>
      runtime.store.history.tallies(CLUSTER, now - 7 * DAY),
    ),
  };
}

/**
 * Times the routine writes. Recording a run updates the automation's last timeline entry and its stored
 * state. Each metrics poll overlaps the previous poll by five minutes.
 */
function timeWrites(
  store: Store,
  samples: Samples,
  now: number,
): Pick<HistoryFigures, 'minuteOfRunsMs' | 'metricsPollMs'> {
  const [run, track] = [samples.entry('run'), samples.track('ImageUpdateAutomation')];
  const medianOf = (write: (at: number) => void): number => {
    const times = Array.from({ length: ROUNDS }, (_, round) =>
      timeOf(() => store.transaction(() => write(now + (round + 1) * MINUTE))),
    );
    return quantile(times, 0.5);
  };
  return {
    minuteOfRunsMs: medianOf((at) => {
      for (let index = 0; index < AUTOMATIONS; index += 1) {
        store.history.put(automationKey(index), { ...run, at: now, until: at });
        store.history.saveTrack(automationKey(index), { ...track, lastRunAt: at });
      }
    }),
    metricsPollMs: medianOf((at) => fillMetrics(store, at - 6 * MINUTE, at, FINE_TIER.step)),
  };
}

async function timePrune(
  store: Store,
  now: number,
): Promise<Pick<HistoryFigures, 'pruneMs' | 'pruneLongestPauseMs'>> {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await sleep(5);
  const startedAt = performance.now();
  await store.prune(now, RETENTION);
  const pruneMs = performance.now() - startedAt;
  await sleep(5);
  delays.disable();
  return { pruneMs, pruneLongestPauseMs: delays.max / 1e6 };
}

export async function benchHistory(): Promise<HistoryFigures> {
  const now = Math.floor(Date.now() / HOUR) * HOUR;
  // The demo provides the sample rows, and the controllers that timelines refer to.
  const demo = await demoViewer();
  const { settings, log } = demo.runtime;
  const [cluster] = createViewer(demo.runtime, demo.caller).clusters;
  const samples = samplesFrom(demo.runtime.store);
  demo.runtime.stop();
  if (!cluster) throw new Error('The demo has no cluster.');

  const folder = mkdtempSync(join(tmpdir(), 'tagtrail-bench-'));
  const stores: Store[] = [];
  const filled = (
    length: number,
  ): { store: Store; viewer: Asker; openMs: number; megabytes: number } => {
    const file = join(folder, String(length), 'tagtrail.db');
    const written = new Store(file);
    fillHistory(written, samples, now, length);
    written.close();
    const openedAt = performance.now();
    const store = new Store(file);
    const openMs = performance.now() - openedAt;
    stores.push(store);
    const viewer = { ...demo, runtime: new Runtime(settings, store, [], log) };
    return { store, viewer, openMs, megabytes: statSync(file).size / 1e6 };
  };
  try {
    const [day, month] = [filled(DAY), filled(RETENTION)];
    return {
      megabytes: { day: day.megabytes, month: month.megabytes },
      ...timeReads(day.viewer, month.viewer, cluster, now),
      ...timeWrites(month.store, samples, now),
      openMs: month.openMs,
      ...(await timePrune(month.store, now)),
    };
  } finally {
    for (const store of stores) store.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
