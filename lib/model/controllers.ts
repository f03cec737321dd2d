import { cached, cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import { latest } from '@/lib/text/time';
import type { Controller, Lease } from './controller-objects';
import type { Subject } from './finding';
import { groupBy } from './group-by';
import {
  CONTROLLER_NAMES,
  FLUX_KINDS,
  isFluxKind,
  isImageController,
  type ControllerName,
  type ReconcilerName,
} from './kinds';
import type { App, Automation, FluxObject } from './objects';
import { matches } from './selector';
import { all, find, type Snapshot } from './snapshot';

const byName = cached((snapshot: Snapshot) =>
  groupBy(all(snapshot, 'Deployment'), ({ controller }): ReconcilerName => controller),
);

const hasSlowClock = cached((snapshot: Snapshot) =>
  all(snapshot, 'Lease').some(({ clockLag }) => clockLag > 0),
);

export function isVersionBefore(version: string, other: string): boolean {
  return version.localeCompare(other, 'en', { numeric: true }) < 0;
}

/** Returns all Deployments of a controller. A sharded controller has more than one. */
export function controllersNamed(snapshot: Snapshot, name: ReconcilerName): Controller[] {
  return byName(snapshot).get(name) ?? [];
}

export function watches(controller: Controller, object: FluxObject): boolean {
  return (
    controller.controller === FLUX_KINDS[object.kind].controller &&
    (controller.watchNamespace ?? object.namespace) === object.namespace &&
    matches(controller.shardSelector, object.labels)
  );
}

/** Returns the Deployment that reconciles an object. If several match, a running one is preferred. */
export function controllerOf(snapshot: Snapshot, object: FluxObject): Controller | null {
  const candidates = controllersNamed(snapshot, FLUX_KINDS[object.kind].controller).filter(
    (controller) => watches(controller, object),
  );
  return candidates.find(({ availableReplicas }) => availableReplicas > 0) ?? candidates[0] ?? null;
}

/**
 * Like `controllerOf`, but the object may have been deleted. In that case it returns the first controller for
 * the object's kind.
 */
export function findControllerForSubject(
  snapshot: Snapshot,
  { kind, namespace, name }: Subject,
): Controller | null {
  if (!isFluxKind(kind) || namespace === null) return null;
  const object = find(snapshot, kind, { namespace, name });
  return object
    ? controllerOf(snapshot, object)
    : (controllersNamed(snapshot, FLUX_KINDS[kind].controller)[0] ?? null);
}

export function leaseOf(snapshot: Snapshot, { namespace, leaseName }: Controller): Lease | null {
  return find(snapshot, 'Lease', { namespace, name: leaseName });
}

/**
 * Finds a Lease by its default name, for a controller whose Deployment cannot be read or is outside the
 * cluster.
 */
export function findLeaseByDefaultName(snapshot: Snapshot, name: ControllerName): Lease | null {
  return all(snapshot, 'Lease').find((lease) => lease.name === `${name}-leader-election`) ?? null;
}

/** How far the times in an object's status are behind the API server's clock. */
export function clockLagOf(snapshot: Snapshot, object: FluxObject): number {
  if (!hasSlowClock(snapshot)) return 0;
  const controller = controllerOf(snapshot, object);
  return (controller && leaseOf(snapshot, controller)?.clockLag) ?? 0;
}

const startTimesFromLeases = cached(
  (snapshot: Snapshot) =>
    Object.fromEntries(
      CONTROLLER_NAMES.filter(isImageController).map((name) => [
        name,
        findLeaseByDefaultName(snapshot, name)?.acquiredAt,
      ]),
    ),
  isEquivalent,
);

const startOf = cachedPair((snapshot: Snapshot, controller: Controller): number | null => {
  const lease = leaseOf(snapshot, controller);
  // Ignore a Lease that has no holder, because releasing a Lease also updates its acquireTime.
  const acquiredAt = lease?.holder ? lease.acquiredAt : null;
  const { available, flags } = controller;
  const usesAvailableTime = !flags.leaderElection && !lease && available?.status === 'True';
  return latest([acquiredAt, usesAvailableTime ? available.changedAt : null]);
});

/** Returns when the controller process that reconciles an object started, or last became the leader. */
export function controllerStartedAt(snapshot: Snapshot, object: FluxObject): number | null {
  const controller = controllerOf(snapshot, object);
  return controller
    ? startOf(snapshot, controller)
    : (startTimesFromLeases(snapshot)[FLUX_KINDS[object.kind].controller] ?? null);
}

/**
 * Returns true for automations run by Flux 2.2 or earlier (controller 0.37). Those versions record a run time
 * only on success, and acknowledge a reconcile request before they clone the repository.
 */
export function isLegacyAutomation(snapshot: Snapshot, automation: Automation): boolean {
  const [major, minor] = controllerOf(snapshot, automation)?.version?.split('.').map(Number) ?? [];
  // A vendor's image may be tagged with the Flux version or the vendor's own version, so trust only numbers
  // that look like this controller's versions.
  if (major === 0 && minor !== undefined && minor >= 20) return minor < 38;
  if (major === 1 || !automation.apiVersion.endsWith('/v1beta1')) return false;
  // A dump may have read a newer cluster through the v1beta1 API. Only newer controllers set these
  // conditions.
  return automation.ready?.reason !== 'Succeeded' && automation.reconciling === null;
}

/**
 * Returns whether a policy can be reconciled and suspended. Flux 2.7 added that together with the `v1` API,
 * so the API version is used to detect it.
 */
export function acceptsActions(policy: App): boolean {
  return !/\/v1beta\d$/.test(policy.apiVersion);
}
