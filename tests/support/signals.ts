// Generates a controller pod's metrics over time, as Prometheus would store them.
import { ALL_METRICS, METRICS, type Metric } from '@/lib/analysis/series/catalogue';
import { endOfStep } from '@/lib/analysis/series/series';
import { SeriesBuilder } from '@/lib/sources/metrics/series-builder';
import type { MetricsSource } from '@/lib/sources/metrics/source';
import { MIB } from '@/lib/text/quantity';
import { HOUR, MINUTE, parseDuration } from '@/lib/text/time';
import type { Labelled } from '../lab/prometheus';

/**
 * Gives a metric's value over time. `hours` is the time since the first sample, and `left` is the hours until
 * the last.
 */
export type Curve = (hours: number, left: number) => number;

export type Signal = {
  controller: string;
  pod?: string;
  /** `span` is how long before now the samples begin, and `until` is how long before now they end. */
  span: string;
  until?: string;
  /** How long ago the process started, if it started before the first sample. */
  age?: string;
  /** The name of the work queue. For the `deliveries` metric, this is the HTTP status instead. */
  queue?: string;
  /** Memory use in MiB. This sets the working set, and matching values for the heap and resident memory. */
  memory?: Curve;
  /** Overrides individual metrics. A null value omits that metric. */
  values?: Partial<Record<Metric, Curve | null>>;
};

export const flat =
  (value: number): Curve =>
  () =>
    value;
/** Returns a counter that increases by `rate` each second. */
export const counting =
  (rate: number): Curve =>
  (hours) =>
    hours * 3600 * rate;
export const tooth = (hours: number, period: number) => (hours % period) / period;
/** Returns the duration, in seconds, of a run that has been hanging for the last `hung` hours. */
export const hungFor =
  (hung: number): Curve =>
  (_, left) =>
    Math.max(hung - left, 0) * 3600;
export const NO_CADVISOR = { workingSet: null, periods: null, throttledPeriods: null };

export type Scheme = 'PodMonitor' | 'annotations';

function labelsOf(
  metric: Metric,
  { controller, pod = `${controller}-0`, queue = 'imageupdateautomation' }: Signal,
  scheme: Scheme,
) {
  const { name, scope } = METRICS[metric];
  const target: Record<string, string> =
    scheme === 'PodMonitor' || scope === 'container'
      ? { pod, namespace: 'flux-system', container: 'manager' }
      : { kubernetes_pod_name: pod, kubernetes_namespace: 'flux-system' };
  const ofRun = {
    kind: 'ImageUpdateAutomation',
    name: 'web',
    [scheme === 'PodMonitor' ? 'exported_namespace' : 'namespace']: 'apps',
  };
  const ofQueue = metric === 'busyWorkers' ? { controller: queue } : { name: queue };
  return {
    __name__: name,
    ...target,
    ...(scope === 'queue' && ofQueue),
    ...(scope === 'automation' && ofRun),
    ...(scope === 'status' && { code: queue, handler: '/hook/', method: 'POST' }),
  };
}

export function samplesOf(signal: Signal, now: number, scheme: Scheme = 'PodMonitor'): Labelled[] {
  const { span, until = '0', age = span, memory = flat(90) } = signal;
  const [from, to] = [now - parseDuration(span)!, now - parseDuration(until)!];
  const bytes =
    (offset: number): Curve =>
    (hours, left) =>
      (memory(hours, left) + offset) * MIB;
  const curves: Signal['values'] = {
    goroutines: flat(90),
    descriptors: flat(12),
    descriptorLimit: flat(1_048_576),
    workingSet: bytes(0),
    resident: bytes(5),
    heap: bytes(-25),
    startTime: flat((now - parseDuration(age)!) / 1000),
    cpuSeconds: counting(0.02),
    periods: counting(2),
    throttledPeriods: flat(0),
    busyWorkers: flat(0),
    queueDepth: flat(0),
    longestRun: flat(0),
    ...signal.values,
  };
  const times: number[] = [];
  for (let at = to; at >= from; at -= to - at < HOUR ? MINUTE / 2 : 5 * MINUTE) times.unshift(at);
  return ALL_METRICS.flatMap((metric) => {
    const curve = curves[metric];
    if (!curve) return [];
    const samples = times.map((at): [number, number] => [
      at,
      curve((at - from) / HOUR, (to - at) / HOUR),
    ]);
    return [{ labels: labelsOf(metric, signal, scheme), samples }];
  });
}

/** Returns an in-memory metrics source that gives the same answers as Prometheus would. */
export function sourceOf(labelled: Labelled[]): MetricsSource {
  return {
    description: 'memory',
    keepsHistory: true,
    async read(snapshot, metrics, { from, to, step }) {
      const builder = new SeriesBuilder(snapshot);
      for (const { labels, samples } of labelled) {
        const metric = metrics.find((each) => METRICS[each].name === labels.__name__);
        const stepped = samples.map(([at, value]) => [endOfStep(at, step), value] as const);
        if (metric)
          builder.add(
            metric,
            labels,
            stepped.filter(([at]) => at >= from && at <= to),
          );
      }
      return { series: builder.build(), problems: [] };
    },
  };
}
