// A simulated Prometheus that supplies the demo's metrics.
import { METRICS, type Metric } from '@/lib/analysis/series/catalogue';
import type { Window } from '@/lib/analysis/series/series';
import { DEFAULT_FLUX_NAMESPACE, FLUX_KINDS } from '@/lib/model/kinds';
import type { Snapshot } from '@/lib/model/snapshot';
import { SeriesBuilder } from '@/lib/sources/metrics/series-builder';
import type { MetricsSource, MetricsReadResult } from '@/lib/sources/metrics/source';
import { MIB } from '@/lib/text/quantity';
import { HOUR, MINUTE, SECOND } from '@/lib/text/time';
import type { ControllerProcess } from './controller-pods';
import type { FluxInstall } from './flux-install';
import { jitter, usageOf } from './resource-usage';
import type { World } from './world';

const OUTSIDE_HEAP = 28 * MIB;
const PERIODS_PER_SECOND = 10;
const SAMPLES_PER_STEP = 3;

/** Seconds since the process started, with a slow wobble so that rates are not flat lines. */
function workSecondsOf({ from }: ControllerProcess, at: number): number {
  const drift = (period: number): number => (Math.sin((at - from) / period) * period) / 14;
  return (at - from + drift(7 * MINUTE) + drift(3 * HOUR)) / SECOND;
}

function endsOf({ from, to, step }: Window): number[] {
  return Array.from({ length: (to - from) / step + 1 }, (_, index) => from + index * step);
}

export class DemoMetrics implements MetricsSource {
  readonly description = 'A simulated Prometheus';
  readonly keepsHistory = true;

  constructor(
    private readonly world: World,
    private readonly flux: FluxInstall,
  ) {}

  async read(
    snapshot: Snapshot,
    metrics: readonly Metric[],
    { from, to, step }: Window,
  ): Promise<MetricsReadResult> {
    const builder = new SeriesBuilder(snapshot);
    for (const instance of this.flux.pods.instances) {
      const samples = new Map<Metric, [number, number][]>();
      const [queue = ''] =
        Object.entries(FLUX_KINDS).find(([, kind]) => kind.controller === instance.controller) ??
        [];
      const labels = {
        pod: instance.pod,
        namespace: DEFAULT_FLUX_NAMESPACE,
        container: 'manager',
        controller: queue.toLowerCase(),
      };
      for (let end = from; end <= to; end += step) {
        const last = Math.min(end, this.world.now, instance.to);
        for (
          let at = last;
          at > Math.max(end - step, instance.from);
          at -= step / SAMPLES_PER_STEP
        ) {
          const values = this.valuesOf(instance, at);
          for (const metric of metrics.filter((each) => each in values)) {
            const series = samples.get(metric) ?? [];
            series.push([end, values[metric] ?? NaN]);
            samples.set(metric, series);
          }
        }
      }
      for (const [metric, series] of samples) builder.add(metric, labels, series);
    }
    this.addRuns(builder, metrics, { from, to, step });
    if (metrics.includes('deliveries')) this.addDeliveries(builder, { from, to, step });
    return { series: builder.build(), problems: [] };
  }

  private valuesOf(instance: ControllerProcess, at: number): Partial<Record<Metric, number>> {
    const { heap, goroutines, descriptors, cores, throttled } = usageOf(instance, at);
    const workSeconds = workSecondsOf(instance, at);
    const isAutomation = instance.controller === 'image-automation-controller';
    const load = isAutomation
      ? this.flux.automations.runs.loadAt(at)
      : { hung: 0, queued: 0, longest: 0 };
    const isWorking =
      load.queued === 0 &&
      jitter(at, 4) < (instance.controller === 'helm-controller' ? 0.7 : 0.015);
    return {
      goroutines,
      descriptors,
      heap,
      descriptorLimit: 1_048_576,
      resident: heap + OUTSIDE_HEAP + 6 * MIB,
      workingSet: heap + OUTSIDE_HEAP,
      startTime: instance.from / SECOND,
      cpuSeconds: cores * workSeconds,
      periods: (PERIODS_PER_SECOND * (at - instance.from)) / SECOND,
      throttledPeriods: PERIODS_PER_SECOND * throttled * workSeconds,
      busyWorkers: load.hung + Number(isWorking && load.hung < 4),
      queueDepth: load.queued,
      longestRun: Math.max(load.longest / SECOND, isWorking ? 3 * jitter(at, 5) : 0),
    };
  }

  private addDeliveries(builder: SeriesBuilder, window: Window): void {
    const { pod = '', from = 0 } = this.flux.pods.instanceOf('notification-controller') ?? {};
    const answers = endsOf(window)
      .filter((end) => end > from)
      .map(
        (end) => [end, this.flux.webhooks.responseCountsAt(Math.min(end, this.world.now))] as const,
      );
    for (const code of Object.keys(answers[0]?.[1] ?? {})) {
      builder.add(
        'deliveries',
        { pod, code },
        answers.map(([end, counts]) => [end, counts[code] ?? 0]),
      );
    }
  }

  private addRuns(builder: SeriesBuilder, metrics: readonly Metric[], window: Window): void {
    const pod = this.flux.pods.instanceOf('image-automation-controller')?.pod ?? '';
    const ends = endsOf(window);
    const { runs } = this.flux.automations;
    for (const metric of metrics.filter((each) => METRICS[each].scope === 'automation')) {
      for (const { namespace, name } of runs.automations) {
        const samples = ends.map((end): [number, number] => {
          const { count, duration } = runs.totalOf(namespace, end);
          return [end, metric === 'runs' ? count : duration / SECOND];
        });
        builder.add(metric, { pod, namespace, name }, samples);
      }
    }
  }
}
