import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { notFound } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { APP_KINDS, type FluxKind } from '@/lib/model/kinds';
import type { App, FluxObject, ObjectOf } from '@/lib/model/objects';
import { all, appsNamed, sourceOf } from '@/lib/model/snapshot';
import { describeUnknownNames } from '@/lib/text/unknown-names';

// Helpers that find clusters and objects among those that the viewer may see.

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
  // Next.js passes route parameters to pages still URL-encoded, so also compare the encoded name.
  const found =
    clusters.find(({ slug, name }) => slug === slugOrName || name === slugOrName) ??
    clusters.find(
      ({ name }) => encodeURIComponent(name) === slugOrName.replace(/[:@]/g, encodeURIComponent),
    );
  if (found) return found;
  const names = clusters.map(({ name }) => name);
  throw notFound(describeUnknownNames('cluster', [slugOrName], names) ?? '');
}

/** Returns the clusters that `filter` names, or all clusters if `filter` is empty. */
export function filterClusters(viewer: Viewer, filter: readonly string[]): readonly ClusterView[] {
  return filter.length === 0
    ? viewer.clusters
    : [...new Set(filter.map((name) => clusterNamed(viewer, name)))];
}

/** Returns the objects of one kind that match the viewer's owner and environment filter. */
export function objectsIn<K extends FluxKind>(
  clusters: readonly ClusterView[],
  kind: K,
): InCluster<ObjectOf<K>>[] {
  // Nearly every page calls this for thousands of objects, and `flatMap` would take several times as long.
  const found: InCluster<ObjectOf<K>>[] = [];
  for (const cluster of clusters)
    for (const object of all(cluster.snapshot, kind))
      if (cluster.matchesFilter(object)) found.push({ cluster, object });
  return found;
}

export function appsIn(clusters: readonly ClusterView[]): InCluster<App>[] {
  return ([] as InCluster<App>[]).concat(...APP_KINDS.map((kind) => objectsIn(clusters, kind)));
}

/** Like `appsIn`, for the apps that have one of these names. */
export function findAppsNamed(
  clusters: readonly ClusterView[],
  names: readonly string[],
): InCluster<App>[] {
  return clusters.flatMap((cluster) =>
    [...new Set(names.flatMap((name) => appsNamed(cluster.snapshot, name)))]
      .filter((object) => cluster.matchesFilter(object))
      .map((object) => ({ cluster, object })),
  );
}

/**
 * Whether Tagtrail currently cannot read this kind in the namespace. If so, an object that seems to be
 * missing may still exist.
 */
export function isKindUnreadable(cluster: ClusterView, kind: FluxKind, namespace: string): boolean {
  const state = sourceOf(cluster.snapshot, kind, namespace)?.state;
  const isUnreadable = state !== undefined && state !== 'absent' && state !== 'live';
  return cluster.sees(namespace) && (!cluster.isReady || isUnreadable);
}
