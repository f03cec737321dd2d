// Polls one cluster's metrics in the background and stores them. Requests read the stored metrics, and never
// wait for a poll.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import {
  ALL_METRICS,
  POD_METRICS,
  TREND_METRICS,
  type Metric,
} from '@/lib/analysis/series/catalogue';
import {
  COARSE_TIER,
  FINE_TIER,
  MEDIUM_TIER,
  windowBefore,
  type Metrics,
  type Series,
  type Window,
} from '@/lib/analysis/series/series';
import { isLegacyAutomation } from '@/lib/model/controllers';
import { leaderOf } from '@/lib/model/pods';
import { all, type Snapshot } from '@/lib/model/snapshot';
import { failureOf } from '@/lib/model/status';
import { readMetricsOnce } from '@/lib/sources/metrics/read-once';
import type { MetricsSource } from '@/lib/sources/metrics/source';
import type { SeriesStore } from '@/lib/store/series-store';
import { DAY, HOUR, MINUTE, SECOND } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import type { EngineStore } from './engine-store';
import { readRunTimes } from './run-times';

const POLL_INTERVAL = 30 * SECOND;
/**
 * Each poll reads this much of the previous range again, because samples can reach a remote metrics store
 * late.
 */
const OVERLAP = 5 * MINUTE;
/**
 * How much metrics history to fetch. This also keeps each query well below Prometheus's limit of 11,000
 * points.
 */
const MAX_BACKFILL = 30 * DAY;
const FIRST_BACKFILL_RETRY = 5 * MINUTE;
/** Every automation has series of its own, so a long window is read this many steps at a time. */
const STEPS_PER_READ = 72;
const RUN_TIMES_REFRESH = 5 * MINUTE;
/**
 * The number of points per transaction. A poll has few points per series, so this many already touch hundreds
 * of database pages.
 */
const POINTS_PER_WRITE = 1000;

type SaveResult = { hasSeries: boolean; hasFailed: boolean; problems: string[] };

export class Collector {
  current: Metrics = { recent: [], week: [], problems: ['Metrics have not been read yet.'] };
  polledAt: number | null = null;
  /** True until the first poll has finished. */
  isStarting = true;
  private readonly stopping = new AbortController();
  private isPolling = false;
  private leaders = '';
  private controllers = '';
  private readUntil = 0;
  private backfill = { dueAt: 0, retry: 0, problems: [] as string[] };
  private runTimes = { dueAt: 0, byAutomation: new Map<string, number[]>() };

  constructor(
    readonly source: MetricsSource,
    private readonly store: EngineStore,
    private readonly onChange: () => void,
  ) {}

  /** Starts a poll if one is due, or if a controller has a new leader. */
  tick(snapshot: Snapshot): void {
    const leaders = all(snapshot, 'Deployment')
      .map((each) => `${each.name} ${leaderOf(snapshot, each)?.name}`)
      .join();
    const isDue =
      Math.abs(snapshot.now - (this.polledAt ?? 0)) >= POLL_INTERVAL || leaders !== this.leaders;
    if (!isDue || this.isPolling || this.stopping.signal.aborted) return;
    this.leaders = leaders;
    this.isPolling = true;
    void this.poll(snapshot)
      .catch((error: unknown) =>
        this.publish(snapshot, {
          ...this.current,
          problems: [`Cannot collect or save metrics: ${messageOf(error)}.`],
        }),
      )
      .finally(() => (this.isPolling = this.isStarting = false));
  }

  stop(): void {
    this.stopping.abort();
  }

  private async poll(snapshot: Snapshot): Promise<void> {
    const { now } = snapshot;
    const controllers = [...snapshot.objects.Deployment.keys()].sort().join();
    const stored = this.store.series;
    if (!controllers || !stored)
      return this.publish(snapshot, await readMetricsOnce(this.source, snapshot));
    if (controllers !== this.controllers) this.readUntil = 0;
    this.controllers = controllers;
    if (now - this.readUntil > FINE_TIER.keptFor) this.backfill.dueAt = 0;

    const window = windowBefore(
      now,
      Math.min(now - this.readUntil + OVERLAP, FINE_TIER.keptFor),
      FINE_TIER.step,
    );
    const { hasSeries, problems } = await this.readAndSave(
      snapshot,
      ALL_METRICS,
      window,
      STEPS_PER_READ,
    );
    if (hasSeries) this.readUntil = now;
    if (this.source.keepsHistory && hasSeries && now >= this.backfill.dueAt) {
      // Publish the recent metrics first, so that detecting a stuck worker does not wait for a week of
      // history to load.
      this.publish(
        snapshot,
        this.load(stored, snapshot, [...problems, 'Tagtrail is still loading older metrics.']),
      );
      await this.fillHistory(snapshot);
    }
    if (hasSeries && now >= this.runTimes.dueAt) {
      const byAutomation = await readRunTimes(stored, snapshot, this.stopping.signal);
      this.runTimes = { dueAt: now + RUN_TIMES_REFRESH, byAutomation };
    }
    this.publish(snapshot, this.load(stored, snapshot, [...problems, ...this.backfill.problems]));
  }

  /** Fetches and stores a time range in chunks, newest first. Stops at the first failure. */
  private async readAndSave(
    snapshot: Snapshot,
    metrics: readonly Metric[],
    { from, to, step }: Window,
    stepsPerRead: number,
  ): Promise<SaveResult> {
    const saved: SaveResult = { hasSeries: false, hasFailed: false, problems: [] };
    for (let end = to; end >= from && !saved.hasFailed; end -= stepsPerRead * step) {
      const window = { from: Math.max(from, end - (stepsPerRead - 1) * step), to: end, step };
      const {
        series,
        problems,
        hasFailed = false,
      } = await this.source.read(snapshot, metrics, window, this.stopping.signal);
      await this.save(snapshot, step, series);
      saved.hasSeries ||= series.length > 0;
      saved.hasFailed = hasFailed;
      if (saved.problems.length === 0) saved.problems = problems;
      if (!this.source.keepsHistory) break;
    }
    return saved;
  }

  private async fillHistory(snapshot: Snapshot): Promise<void> {
    const fill = (
      metrics: readonly Metric[],
      length: number,
      step: number,
      stepsPerRead = Infinity,
    ): Promise<SaveResult> =>
      this.readAndSave(snapshot, metrics, windowBefore(snapshot.now, length, step), stepsPerRead);
    const { problems, hasFailed } = await fill(POD_METRICS, MEDIUM_TIER.keptFor, MEDIUM_TIER.step);
    if (!hasFailed) {
      // Only charts use these series, so a failure to read them is not reported as a blind spot.
      await fill(['runs', 'runSeconds'], DAY, MEDIUM_TIER.step, STEPS_PER_READ);
      await fill(POD_METRICS, MAX_BACKFILL, COARSE_TIER.step);
    }
    // Querying a week of metrics is expensive, so the retry delay doubles after each failure.
    const retry = Math.min(Math.max(2 * this.backfill.retry, FIRST_BACKFILL_RETRY), DAY);
    this.backfill =
      problems.length > 0
        ? { dueAt: snapshot.now + retry, retry, problems }
        : { dueAt: Infinity, retry: 0, problems };
  }

  private async save({ cluster }: Snapshot, step: number, series: Series[]): Promise<void> {
    const waiting = [...series];
    while (waiting.length > 0 && !this.stopping.signal.aborted) {
      this.store.transaction(() => {
        for (let points = 0; points < POINTS_PER_WRITE;) {
          const next = waiting.pop();
          if (!next) return;
          this.store.series?.add(cluster, step, next);
          points += next.points.length;
        }
      });
      await yieldToOthers();
    }
  }

  private load(series: Pick<SeriesStore, 'read'>, snapshot: Snapshot, problems: string[]): Metrics {
    const { cluster, now } = snapshot;
    const [hour, week] = [
      windowBefore(now, HOUR, FINE_TIER.step),
      windowBefore(now, MEDIUM_TIER.keptFor, MEDIUM_TIER.step),
    ];
    const controllers = all(snapshot, 'Deployment');
    // Up to Flux 2.2 a failing automation does not update its status, so only its run count metric shows that
    // it is still running.
    const legacyFailing = all(snapshot, 'ImageUpdateAutomation').filter(
      (each) => failureOf(each) && isLegacyAutomation(snapshot, each),
    );
    return {
      recent: [
        ...controllers.flatMap((each) => series.read(cluster, each, POD_METRICS, hour)),
        ...legacyFailing.flatMap((each) => series.read(cluster, each, ['runs'], hour)),
      ],
      week: controllers.flatMap((each) => series.read(cluster, each, TREND_METRICS, week)),
      runTimes: this.runTimes.byAutomation,
      problems: [...new Set(problems)],
    };
  }

  private publish({ now }: Snapshot, metrics: Metrics): void {
    if (this.stopping.signal.aborted) return;
    this.current = metrics;
    this.polledAt = now;
    this.onChange();
  }
}
