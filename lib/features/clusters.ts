import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { notFound } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { APP_KINDS, type FluxKind } from '@/lib/model/kinds';
import type { App, FluxObject, ObjectOf } from '@/lib/model/objects';
import { all, sourceOf } from '@/lib/model/snapshot';
import { describeUnknownNames } from '@/lib/text/unknown-names';

// Finding clusters and objects among those that a viewer has.

export type InCluster<Object = FluxObject> = { cluster: ClusterView; object: Object };

export function findCluster(
  { clusters }: Pick<Viewer, 'clusters'>,
  name: string,
): ClusterView | null {
  return clusters.find((each) => each.name === name) ?? null;
}

export function clusterNamed(
  { clusters }: Pick<Viewer, 'clusters'>,
  slugOrName: string,
): ClusterView {
  // Next hands pages their parameters encoded.
  const found =
    clusters.find(({ slug, name }) => slug === slugOrName || name === slugOrName) ??
    clusters.find(
      ({ name }) => encodeURIComponent(name) === slugOrName.replace(/[:@]/g, encodeURIComponent),
    );
  if (found) return found;
  const names = clusters.map(({ name }) => name);
  throw notFound(describeUnknownNames('cluster', [slugOrName], names) ?? '');
}

/** An empty filter lets every cluster through. */
export function filterClusters(viewer: Viewer, filter: readonly string[]): readonly ClusterView[] {
  return filter.length === 0
    ? viewer.clusters
    : [...new Set(filter.map((name) => clusterNamed(viewer, name)))];
}

/** Only those in focus. */
export function objectsIn<K extends FluxKind>(
  clusters: readonly ClusterView[],
  kind: K,
): InCluster<ObjectOf<K>>[] {
  return clusters.flatMap((cluster) =>
    all(cluster.snapshot, kind)
      .filter((object) => cluster.matchesFilter(object))
      .map((object) => ({ cluster, object })),
  );
}

export function appsIn(clusters: readonly ClusterView[]): InCluster<App>[] {
  return APP_KINDS.flatMap((kind): InCluster<App>[] => objectsIn(clusters, kind));
}

/** Whether an object of this kind could exist there unnoticed, because Tagtrail cannot read the kind now. */
export function isKindUnreadable(cluster: ClusterView, kind: FluxKind, namespace: string): boolean {
  const state = sourceOf(cluster.snapshot, kind, namespace)?.state;
  const isLost = state !== undefined && state !== 'absent' && state !== 'live';
  return cluster.sees(namespace) && (!cluster.isReady || isLost);
}
