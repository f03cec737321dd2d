// Checks that the names in a request's filters exist among those that the caller may see. Otherwise, a
// misspelt name would match nothing and look like a report with no problems.
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { ViewError } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { findFilterProblem, type FilterProblem } from '@/lib/model/filter-problem';
import { isImageKind } from '@/lib/model/kinds';
import type { FleetFilter, Placement } from '@/lib/model/organisation';
import { allApps, find, listNamespaces } from '@/lib/model/snapshot';
import { describeUnknownNames } from '@/lib/text/unknown-names';

/** Whether Tagtrail currently cannot read some of the cluster's image automation objects. */
export function hasUnreadableImageObjects({
  isReady,
  unreachable,
  accessCheckError,
  isAccessPending,
  snapshot,
}: ClusterView): boolean {
  return (
    !isReady ||
    isAccessPending ||
    Boolean(unreachable ?? accessCheckError) ||
    snapshot.sources.some(
      ({ kind, state }) => isImageKind(kind) && state !== 'live' && state !== 'absent',
    )
  );
}

function* listPlacementsIn(
  clusters: readonly ClusterView[],
  likeliest: Iterable<Placement>,
): Generator<Placement> {
  yield* likeliest;
  for (const { fleet } of clusters) yield* fleet.listPlacements();
  // Also accept the owners and environments of workloads that no policy updates, because the Versions page
  // lists those workloads too.
  const images = new Set(
    clusters.flatMap(({ snapshot, apps }) =>
      allApps(snapshot).map((app) => apps.canonicalImageOf(app)),
    ),
  );
  for (const { fleet } of clusters)
    for (const image of images)
      for (const { owner, environment, from } of fleet.deployedOf(image))
        yield { owner, environment: environment.name, from };
}

export function findFilterProblemIn(
  clusters: readonly ClusterView[],
  filter: FleetFilter,
  isInHistory?: (filter: FleetFilter) => boolean,
  likeliest: Iterable<Placement> = [],
): FilterProblem | null {
  return findFilterProblem(filter, {
    placements: listPlacementsIn(clusters, likeliest),
    configuredEnvironments: clusters.flatMap(({ fleet }) => fleet.configuredEnvironments),
    isInHistory,
  });
}

/**
 * Checks the viewer's owner and environment filter against the clusters and their recorded history. Returns
 * null if the filter has no problem.
 */
export function findViewerFilterProblem(viewer: Viewer): FilterProblem | null {
  return findFilterProblemIn(viewer.clusters, viewer.fleetFilter, (filter) => {
    const { rollups } = viewer.filteredBy(filter);
    if (rollups.hasReleases()) return true;
    for (const parts of rollups.incidents({ from: 0, to: Infinity }, () => null))
      if (parts.length > 0) return true;
    return false;
  });
}

/** Throws a 400, or a 503 if the name may exist on a cluster that cannot be read now. */
function refuseUnknownName(clusters: readonly ClusterView[], message: string): never {
  const unreadable = clusters.find(hasUnreadableImageObjects);
  throw unreadable
    ? new ViewError(
        503,
        'not-ready',
        `Tagtrail cannot read the image automation objects on cluster ${unreadable.name} right now, so it cannot tell whether the filter matches anything there. ${message}`,
      )
    : new ViewError(400, 'bad-request', message);
}

export function requireKnownFilter(viewer: Viewer): void {
  const problem = findViewerFilterProblem(viewer);
  if (problem?.hasUnknownName) refuseUnknownName(viewer.clusters, problem.message);
}

export function requireKnownNamespaces(
  clusters: readonly ClusterView[],
  names: readonly string[],
): void {
  const isListed = (name: string): boolean =>
    clusters.some(({ snapshot }) => find(snapshot, 'Namespace', { namespace: name, name }));
  if (names.every(isListed)) return;
  const known = clusters.flatMap(({ snapshot }) => [...listNamespaces(snapshot)]);
  const message = describeUnknownNames('namespace', names, known);
  if (message) refuseUnknownName(clusters, message);
}
