// Without Prometheus, metrics are scraped from each controller's leader pod.
import { METRICS, type Metric } from '@/lib/analysis/series/catalogue';
import type { Window } from '@/lib/analysis/series/series';
import type { Pod } from '@/lib/model/controller-objects';
import { leaderOf } from '@/lib/model/pods';
import { all, type Snapshot } from '@/lib/model/snapshot';
import { statusOf, type KubeApi } from '@/lib/sources/kube/api';
import { limitTextSize } from '@/lib/text/lines';
import { MIB } from '@/lib/text/quantity';
import { SECOND } from '@/lib/text/time';
import { count, messageOf } from '@/lib/text/words';
import { readExposition } from './exposition';
import { SeriesBuilder } from './series-builder';
import type { MetricsSource, MetricsReadResult } from './source';

const TIMEOUT = 10 * SECOND;
const LARGEST_PAGE_MIB = 256;

function describeFailures([first, ...others]: unknown[]): string[] {
  if (!first) return [];
  const more =
    others.length > 0
      ? ` ${count(others.length, 'more controller')} cannot be scraped either.`
      : '';
  const remedy =
    statusOf(first) === 403
      ? 'Grant get and create on pods/portforward, or pass'
      : 'If the problem continues, pass';
  return [`${messageOf(first)}${more} ${remedy} --prometheus-url.`];
}

export class ScrapeSource implements MetricsSource {
  readonly description = "The controllers' pods, scraped directly";
  readonly keepsHistory = false;

  constructor(private readonly api: KubeApi) {}

  async read(
    snapshot: Snapshot,
    metrics: readonly Metric[],
    { to }: Window,
    signal?: AbortSignal,
  ): Promise<MetricsReadResult> {
    const byName = new Map(metrics.map((metric) => [METRICS[metric].name, metric]));
    const builder = new SeriesBuilder(snapshot);
    const scrape = async (pod: Pod): Promise<void> => {
      const page = this.api.podGet(pod, { path: '/metrics', timeout: TIMEOUT, signal });
      const tooLargeMessage = `Pod ${pod.name} serves more than ${LARGEST_PAGE_MIB} MiB of metrics.`;
      const samples = await readExposition(
        limitTextSize(LARGEST_PAGE_MIB * MIB, page, tooLargeMessage),
        new Set(byName.keys()),
      );
      if (samples.length === 0)
        throw new Error(`Pod ${pod.name} does not serve any Flux controller metrics at /metrics.`);
      const target = { pod: pod.name, kubernetes_namespace: pod.namespace };
      for (const { name, labels, value } of samples) {
        const metric = byName.get(name);
        const isOtherKind = labels.kind !== undefined && labels.kind !== 'ImageUpdateAutomation';
        if (metric && !isOtherKind) builder.add(metric, { ...labels, ...target }, [[to, value]]);
      }
    };
    const pods = all(snapshot, 'Deployment')
      .flatMap((controller) => leaderOf(snapshot, controller)?.pod ?? [])
      .filter(({ running, deleting }) => running && !deleting);
    const results = await Promise.allSettled(pods.map(scrape));
    const failures = results.flatMap((result): unknown[] =>
      result.status === 'rejected' ? [result.reason] : [],
    );
    return { series: builder.build(), problems: describeFailures(failures) };
  }
}
