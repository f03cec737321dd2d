import pLimit from 'p-limit';
import { METRICS, type Metric } from '@/lib/analysis/series/catalogue';
import type { Window } from '@/lib/analysis/series/series';
import type { Snapshot } from '@/lib/model/snapshot';
import { messageOf } from '@/lib/text/words';
import { addressOf, PrometheusClient, type PrometheusSettings } from './prometheus-client';
import { podPatternOf, queryFor } from './promql';
import { SeriesBuilder } from './series-builder';
import type { MetricsSource, MetricsReadResult } from './source';

import { setImmediate as nextTurn } from 'node:timers/promises';

const CONCURRENCY = 4;
/** How many series to process before yielding to the event loop. */
const SERIES_PER_TURN = 100;

export class PrometheusSource implements MetricsSource {
  readonly description: string;
  readonly keepsHistory = true;
  private readonly client: PrometheusClient;

  constructor(private readonly settings: PrometheusSettings) {
    this.description = `Prometheus at ${addressOf(settings)}`;
    this.client = new PrometheusClient(settings);
  }

  async read(
    snapshot: Snapshot,
    metrics: readonly Metric[],
    window: Window,
    signal?: AbortSignal,
  ): Promise<MetricsReadResult> {
    const selection = {
      podPattern: podPatternOf(snapshot),
      matchers: this.settings.selector ?? null,
      step: window.step,
    };
    const queries = metrics.flatMap((metric) =>
      (METRICS[metric].isTrend ? (['min', 'max'] as const) : (['max'] as const)).map((bound) => ({
        metric,
        bound,
      })),
    );
    const builder = new SeriesBuilder(snapshot);
    let [failure, warning]: (string | undefined)[] = [];
    await pLimit(CONCURRENCY).map(queries, async ({ metric, bound }) => {
      // After one query fails, the rest are not sent.
      if (failure) return;
      try {
        const query = queryFor(metric, bound, selection);
        const { matrix, warnings } = await this.client.queryRange(query, window, signal);
        for (const [index, { labels, samples }] of matrix.entries()) {
          builder.add(metric, labels, samples);
          if (index % SERIES_PER_TURN === 0) await nextTurn();
        }
        warning ??= warnings[0];
      } catch (error) {
        failure ??= messageOf(error);
      }
    });
    const problem = failure
      ? `Cannot read ${this.description}: ${failure}.`
      : warning && `${this.description} may have returned incomplete data: ${warning}.`;
    return {
      series: builder.build(),
      problems: problem ? [problem] : [],
      hasFailed: failure !== undefined,
    };
  }
}
