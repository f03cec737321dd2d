import type { Context } from '@/lib/analysis/context';
import { consumersOf } from '@/lib/analysis/trace/consumers';
import { appliersOfMarker, markersWritten } from '@/lib/analysis/trace/marker-lookup';
import { workingMarkersOf } from '@/lib/analysis/trace/policy-markers';
import { findDependentApps, isOnUpdatePath } from '@/lib/model/chain';
import { pathsOverlap } from '@/lib/model/folders';
import { findCandidateAutomations, policiesOf } from '@/lib/model/links';
import {
  scansForItself,
  type App,
  type FluxObject,
  type Kustomization,
  type TagWriter,
} from '@/lib/model/objects';
import { find } from '@/lib/model/snapshot';
import { findAutomationsWritingTo, resolveSourceChain } from '@/lib/model/source-chain';

// Works out which automation writes an app's tag to Git, when several automations in the namespace select the
// app's policy.

/** Finds the objects that write an app's tag. Suspending all of them stops the app from getting new tags. */
export function findAppWriters(context: Context, app: App): TagWriter[] {
  if (scansForItself(app)) return [app];
  const candidates = findCandidateAutomations(context.snapshot, app);
  if (candidates.length <= 1) return candidates;
  const marked = workingMarkersOf(context, app).flatMap(({ writers }) => writers);
  if (marked.length > 0) return [...new Set(marked)];
  const folders = consumersOf(context, app).flatMap((each) => each.folders);
  const near = candidates.filter(({ folder }) =>
    folders.some((each) => pathsOverlap(folder, each)),
  );
  return near.length > 0 ? near : candidates;
}

/**
 * Finds the apps that depend on an object. For an automation, this excludes apps whose policy it selects but
 * whose tag is written by a different automation.
 */
export function findAppsServedBy(context: Context, object: FluxObject): App[] {
  const apps = findDependentApps(context.snapshot, object);
  return object.kind === 'ImageUpdateAutomation'
    ? apps.filter((app) => findAppWriters(context, app).includes(object))
    : apps;
}

/**
 * Whether a Kustomization applies a file that has a marker. The file may be outside the Kustomization's own
 * path, if an overlay includes it.
 */
function appliesMarker(context: Context, kustomization: Kustomization): boolean {
  const { snapshot } = context;
  const { location } = resolveSourceChain(snapshot, kustomization);
  return (location ? findAutomationsWritingTo(snapshot, location) : []).some((automation) =>
    policiesOf(snapshot, automation).some((policy) =>
      markersWritten(context, automation, policy).some((marker) =>
        appliersOfMarker(context, automation, marker).includes(kustomization),
      ),
    ),
  );
}

/**
 * Whether an object takes part in deploying new tags, according to object references and the markers in Git.
 */
export function carriesUpdates(context: Context, object: FluxObject): boolean {
  const { snapshot } = context;
  if (isOnUpdatePath(snapshot, object)) return true;
  const applier =
    object.kind === 'HelmRelease' && object.owner
      ? find(snapshot, 'Kustomization', object.owner)
      : object;
  return applier?.kind === 'Kustomization' && appliesMarker(context, applier);
}

/** Finds a suspended automation among those that write an app's tag. */
export function findSuspendedAutomation(context: Context, app: App): TagWriter | null {
  return findAppWriters(context, app).find((writer) => writer !== app && writer.suspended) ?? null;
}
