// Works out an object's placements: which team owns the object, and which environments it serves.
import { uniqBy } from 'es-toolkit';
import type { Context } from '@/lib/analysis/context';
import { folderOf } from '@/lib/analysis/markers/inclusions';
import type { Consumer } from '@/lib/analysis/trace/consumer';
import { consumersOf } from '@/lib/analysis/trace/consumers';
import { workingMarkersOf } from '@/lib/analysis/trace/policy-markers';
import { DEFAULT_FLUX_NAMESPACE } from '@/lib/model/kinds';
import { policiesFedBy } from '@/lib/model/links';
import { isApp, type App, type ClusterObject } from '@/lib/model/objects';
import { DEFAULT_ORGANISATION, type Placement } from '@/lib/model/organisation';
import { cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import { resolveEnvironment, environmentOf, labelsOfNamespace } from './environments';

type Labelled = { namespace: string; labels: Record<string, string> };

function ownerLabelOn(
  { organisation = DEFAULT_ORGANISATION }: Context,
  labels: Record<string, string> = {},
): string | null {
  return Object.hasOwn(labels, organisation.ownerLabel)
    ? labels[organisation.ownerLabel] || null
    : null;
}

function ownerOfNamespace(context: Context, namespace: string): string | null {
  return ownerLabelOn(context, labelsOfNamespace(context, namespace));
}

export function ownerOfWorkload(context: Context, { workload, release }: Consumer): string | null {
  return (
    ownerLabelOn(context, workload.labels) ??
    ownerLabelOn(context, release?.labels) ??
    ownerOfNamespace(context, workload.namespace)
  );
}

function placementFromOwnMetadata(
  context: Context,
  { namespace, labels }: Labelled,
  folders: string[] = [],
): Placement {
  return {
    owner: ownerLabelOn(context, labels) ?? ownerOfNamespace(context, namespace),
    environment: resolveEnvironment(context, { namespace, labels, folders }).name,
    from: [namespace],
  };
}

/** Returns one placement for each distinct combination of owner and environment among the app's workloads. */
export const placementsOfApp = cachedPair((context: Context, app: App): Placement[] => {
  const placements = consumersOf(context, app).map((consumer): Placement => ({
    owner:
      ownerLabelOn(context, app.labels) ??
      ownerOfWorkload(context, consumer) ??
      ownerOfNamespace(context, app.namespace),
    environment: environmentOf(context, consumer).name,
    from: [
      ...new Set([
        app.namespace,
        consumer.workload.namespace,
        consumer.kustomization?.namespace === DEFAULT_FLUX_NAMESPACE
          ? app.namespace
          : (consumer.kustomization?.namespace ?? app.namespace),
      ]),
    ],
  }));
  // A marked file that this cluster does not apply belongs to another cluster. The file's folder name may
  // reveal that cluster's environment.
  const appPlacement = placementFromOwnMetadata(context, app);
  const otherClusters = workingMarkersOf(context, app)
    .filter(({ appliers }) => appliers.length === 0 || placements.length === 0)
    .map(({ marker }) => ({
      ...placementFromOwnMetadata(context, app, [folderOf(marker.file)]),
      ...(placements[0] && { owner: placements[0].owner, from: placements[0].from }),
    }))
    .filter(({ environment }) => environment !== appPlacement.environment);
  const all = [...placements, ...otherClusters];
  return all.length > 0 ? uniqBy(all, (each) => JSON.stringify(each)) : [appPlacement];
}, isEquivalent);

/**
 * An object's placement according to its own labels or namespace. An ImageRepository with no owner label
 * inherits the owner of its apps, if they all have the same owner.
 */
export function ownPlacementOf(context: Context, object: ClusterObject): Placement {
  if (isApp(object))
    return (
      placementsOfApp(context, object).find(({ owner }) => owner) ??
      placementFromOwnMetadata(context, object)
    );
  const own = placementFromOwnMetadata(context, {
    namespace: object.namespace,
    labels: 'labels' in object ? object.labels : {},
  });
  if (object.kind !== 'ImageRepository' || ownerLabelOn(context, object.labels)) return own;
  const [first, ...others] = policiesFedBy(context.snapshot, object).flatMap((each) =>
    placementsOfApp(context, each),
  );
  return first?.owner && others.every(({ owner }) => owner === first.owner) ? first : own;
}

/**
 * Returns the placements of `apps`, which are the apps that depend on `object`. An object that is not itself
 * an app may have its own owner. Each placement is then returned a second time with that owner, so that both
 * owners are included in each environment. If such an object has no apps, only its own placement is returned.
 */
export function placementsOf(
  context: Context,
  object: ClusterObject | null,
  apps: App[],
): Placement[] {
  const ofApps = apps.flatMap((app) => placementsOfApp(context, app));
  if (!object || isApp(object)) return ofApps;
  const own = ownPlacementOf(context, object);
  return ofApps.length === 0
    ? [own]
    : own.owner === null
      ? ofApps
      : [
          ...ofApps,
          ...ofApps.map((each) => ({
            ...each,
            owner: own.owner,
            from: [...each.from, ...own.from],
          })),
        ];
}
