// Assigns each sample to a controller or an automation, and merges duplicate series. It accepts the label
// names of all common scrape configurations.
import { METRICS, type Metric, type MetricScope } from '@/lib/analysis/series/catalogue';
import type { Point, Series, SeriesKey } from '@/lib/analysis/series/series';
import type { Controller } from '@/lib/model/controller-objects';
import { controllersNamed } from '@/lib/model/controllers';
import { controllerOfPodName, leaderOf, podsOf } from '@/lib/model/pods';
import { all, find, type Snapshot } from '@/lib/model/snapshot';
import { count } from '@/lib/text/words';

export type Labels = Readonly<Record<string, string>>;

export const POD_LABELS = ['pod', 'kubernetes_pod_name', 'pod_name', 'k8s_pod_name'];
// Prometheus renames a scraped label to `exported_…` when it clashes with a target label.
const POD_NAMESPACE = ['kubernetes_namespace', 'k8s_namespace_name', 'namespace'];
const CONTAINER = ['container', 'container_name', 'k8s_container_name'];
const QUEUE = ['exported_controller', 'controller', 'exported_name', 'name'];
const OBJECT_NAMESPACE = ['exported_namespace', 'namespace'];
const OBJECT_NAME = ['exported_name', 'name'];

const POD_IDENTITY_LABELS = [...POD_LABELS, ...POD_NAMESPACE, ...CONTAINER];

/** The labels that identify a series. Series that differ only in other labels are duplicates. */
export const IDENTITY_LABELS: Record<MetricScope, string[]> = {
  process: POD_IDENTITY_LABELS,
  container: POD_IDENTITY_LABELS,
  queue: [...POD_IDENTITY_LABELS, ...QUEUE],
  status: [...POD_IDENTITY_LABELS, 'code'],
  automation: [...POD_LABELS, ...OBJECT_NAMESPACE, ...OBJECT_NAME],
};

/**
 * Series that differ in these labels are summed. `handler` must not be kept: it can be a Receiver's
 * secret path.
 */
export const SUMMED_LABELS = ['priority', 'handler', 'method'];

function firstOf(labels: Labels, names: readonly string[]): string | null {
  return names.map((name) => labels[name]).find(Boolean) ?? null;
}

export function podNamesOf(snapshot: Snapshot, controller: Controller): string[] {
  const leader = leaderOf(snapshot, controller);
  return [
    ...new Set(
      [...podsOf(snapshot, controller), ...(leader ? [leader] : [])].map(({ name }) => name),
    ),
  ];
}

/**
 * The limit for a single read. A week of six controllers, or an hour of 5,000 automations, is about half of
 * it.
 */
const MAX_POINTS = 1_200_000;
const MAX_SERIES = 50_000;

type Entry = {
  key: SeriesKey;
  /** Keyed by the values of `SUMMED_LABELS`, then by time. */
  parts: Map<string, Map<number, Point>>;
};

export class SeriesBuilder {
  private readonly entries = new Map<string, Entry>();
  private readonly knownPods: Map<string, Controller>;
  private points = 0;

  constructor(private readonly snapshot: Snapshot) {
    this.knownPods = new Map(
      all(snapshot, 'Deployment').flatMap((controller) =>
        podNamesOf(snapshot, controller).map((pod) => [pod, controller] as const),
      ),
    );
  }

  add(
    metric: Metric,
    labels: Labels,
    samples: readonly (readonly [at: number, value: number])[],
  ): void {
    const key = this.keyOf(metric, labels);
    if (!key) return;
    this.points += samples.length;
    if (this.points > MAX_POINTS || this.entries.size > MAX_SERIES) {
      this.entries.clear();
      this.points = Infinity;
      throw new Error(
        `there are more than ${count(MAX_POINTS, 'sample')} or ${count(MAX_SERIES, 'series', 'series')} for Flux's controllers`,
      );
    }
    const id = JSON.stringify(key);
    const entry: Entry = this.entries.get(id) ?? { key, parts: new Map() };
    const part = SUMMED_LABELS.map((name) => labels[name]).join();
    const points = entry.parts.get(part) ?? new Map<number, Point>();
    this.entries.set(id, entry);
    entry.parts.set(part, points);
    for (const [at, value] of samples) {
      if (!Number.isFinite(value) || value < 0) continue;
      const { low = value, high = value } = points.get(at) ?? {};
      points.set(at, { at, low: Math.min(low, value), high: Math.max(high, value) });
    }
  }

  build(): Series[] {
    return [...this.entries.values()].flatMap(({ key, parts }) => {
      const [sums = new Map<number, Point>(), ...others] = parts.values();
      for (const { at, low, high } of others.flatMap((part) => [...part.values()])) {
        const sum = sums.get(at);
        sums.set(at, { at, low: low + (sum?.low ?? 0), high: high + (sum?.high ?? 0) });
      }
      return sums.size > 0
        ? [{ ...key, points: [...sums.values()].sort((a, b) => a.at - b.at) }]
        : [];
    });
  }

  private keyOf(metric: Metric, labels: Labels): SeriesKey | null {
    const { scope } = METRICS[metric];
    const pod = firstOf(labels, POD_LABELS);
    if (!pod) return null;
    if (scope === 'automation') return this.automationKeyOf(metric, labels, pod);

    const namespace = firstOf(labels, POD_NAMESPACE);
    const known = this.knownPods.get(pod);
    const isKnown = known && (namespace ?? known.namespace) === known.namespace;
    const controller = isKnown ? known : controllerOfPodName(this.snapshot, pod, namespace);
    // Keep only the controller's container: not sidecars, nor cAdvisor's pod total, which has no
    // container name.
    const container = firstOf(labels, CONTAINER);
    const isManager =
      container === null ? scope !== 'container' : container === controller?.container;
    const queue =
      scope === 'queue'
        ? firstOf(labels, QUEUE)
        : scope === 'status'
          ? firstOf(labels, ['code'])
          : '';
    if (!controller || !isManager || queue === null) return null;
    return { metric, namespace: controller.namespace, owner: controller.name, pod, queue };
  }

  private automationKeyOf(metric: Metric, labels: Labels, pod: string): SeriesKey | null {
    // Match on the pod too, because another cluster that shares this Prometheus may have an automation of the
    // same name.
    const controller = this.knownPods.get(pod);
    const isOurs =
      controller &&
      controllersNamed(this.snapshot, 'image-automation-controller').includes(controller);
    const ref = {
      namespace: firstOf(labels, OBJECT_NAMESPACE) ?? '',
      name: firstOf(labels, OBJECT_NAME) ?? '',
    };
    if (!isOurs || !find(this.snapshot, 'ImageUpdateAutomation', ref)) return null;
    return { metric, namespace: ref.namespace, owner: ref.name, pod: '', queue: '' };
  }
}
