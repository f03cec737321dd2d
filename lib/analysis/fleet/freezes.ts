// Compares the stored freezes with the holds that the cluster's objects carry.
import { uniqBy } from 'es-toolkit';
import type { Context } from '@/lib/analysis/context';
import {
  enforcedFreezes,
  isHeld,
  isInScope,
  type Freeze,
  type FreezeHold,
  type FreezeRecord,
  type Holds,
} from '@/lib/model/holds';
import { indexBy } from '@/lib/model/index-by';
import { WRITER_KINDS } from '@/lib/model/kinds';
import type { FluxObject } from '@/lib/model/objects';
import type { Placement } from '@/lib/model/organisation';
import { hasPassed, objectOf, type Snapshot } from '@/lib/model/snapshot';
import { cached, cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import { placementsOfApp } from './placements';
import { findAppsServedBy } from './writers';

export const ANY_NAMESPACE = '*';

/** The writers that carry a freeze, by namespace and under `ANY_NAMESPACE`. */
export const writersWithFreezes = indexBy(WRITER_KINDS, ({ namespace, freezes }) =>
  freezes.length > 0 ? [namespace, ANY_NAMESPACE] : [],
);

export function environmentsIn(placements: readonly Placement[]): string[] {
  return [...new Set(placements.flatMap(({ environment }) => environment ?? []))];
}

/** The environments that an automation or an input provider delivers tags to. */
export const environmentsWrittenBy = cachedPair(
  (context: Context, writer: FluxObject): string[] =>
    environmentsIn(
      findAppsServedBy(context, writer).flatMap((app) => placementsOfApp(context, app)),
    ),
  isEquivalent,
);

export function hasFreezeEnded(snapshot: Snapshot, freeze: Freeze | FreezeRecord): boolean {
  return ('thawedBy' in freeze && freeze.thawedBy !== null) || hasPassed(snapshot, freeze.until);
}

export function findFreezeRecordsCovering(
  { freezes = [] }: Context,
  object: FluxObject,
): FreezeRecord[] {
  return freezes.filter(({ scope }) => isInScope(scope, object));
}

function toHold({ id, environment, since, until, by, reason, scope }: FreezeRecord): FreezeHold {
  const reach = scope.name ? 'object' : scope.namespace ? 'namespace' : 'cluster';
  return { id, environment, since, until, by, reason, reach, exception: null };
}

function findWantedFreezes(context: Context, object: FluxObject): FreezeHold[] {
  const { snapshot } = context;
  const records = findFreezeRecordsCovering(context, object);
  const active = records.filter((record) => !hasFreezeEnded(snapshot, record));
  // A hold stays until its freeze ends, even if the object no longer seems to write to the environment: the evidence
  // for that may only be missing for a moment. A hold with no record here was made by another Tagtrail, or before an upgrade.
  const kept = object.freezes.flatMap((hold): FreezeHold[] => {
    const record = active.find(({ id }) => id === hold.id);
    if (!record && (hasFreezeEnded(snapshot, hold) || records.some(({ id }) => id === hold.id)))
      return [];
    // Suspending the object again ends its exception.
    const exception = object.suspended ? null : hold.exception;
    return [{ ...(record ? toHold(record) : hold), exception }];
  });
  const watched = objectOf(snapshot, { object });
  const added = active.filter(
    ({ id, environment }) =>
      !kept.some((hold) => hold.id === id) &&
      watched !== null &&
      environmentsWrittenBy(context, watched).includes(environment),
  );
  return [...kept, ...added.map(toHold)];
}

/** Whether a person's suspension has reached its end. One that Git declares does not end, since Git would put it back. */
export function hasSuspensionEnded(snapshot: Snapshot, object: FluxObject): boolean {
  const until = object.suspension?.until;
  return until != null && !object.suspendDeclaredBy && hasPassed(snapshot, until);
}

/** The holds that an object should have now. `object` may be newer than the snapshot's copy of it. */
export function findWantedHolds(context: Context, object: FluxObject): Holds {
  return {
    suspension: hasSuspensionEnded(context.snapshot, object) ? null : object.suspension,
    freezes: findWantedFreezes(context, object),
  };
}

export function matchesHolds(object: FluxObject, { suspension, freezes }: Holds): boolean {
  return (
    object.suspended === isHeld({ suspension, freezes }) &&
    isEquivalent([object.suspension, object.freezes], [suspension, freezes])
  );
}

/** The freezes that an object is suspended for, and whose time is not up. */
export function activeFreezesOn(snapshot: Snapshot, object: FluxObject): FreezeHold[] {
  return object.suspended
    ? enforcedFreezes(object).filter((each) => !hasFreezeEnded(snapshot, each))
    : [];
}

const distinctById = (holds: FreezeHold[]): FreezeHold[] =>
  uniqBy(holds, ({ id }) => id).map((hold) => ({ ...hold, exception: null }));

const clusterWideHolds = cached(
  (snapshot: Snapshot) =>
    distinctById(
      writersWithFreezes(snapshot, ANY_NAMESPACE).flatMap(({ freezes }) =>
        freezes.filter(({ reach }) => reach === 'cluster'),
      ),
    ),
  isEquivalent,
);

/**
 * The freezes that should hold a writer, and that only other objects' annotations tell of. A tenant can write any
 * annotation, so a server believes one only within its own namespace. `tagtrail check` has no records and no tenants.
 */
export function findFreezesOfNeighbours(context: Context, writer: FluxObject): FreezeHold[] {
  const { snapshot, freezes: records } = context;
  const nearby = writersWithFreezes(snapshot, writer.namespace).flatMap(({ freezes }) => freezes);
  return distinctById([...nearby, ...(records ? [] : clusterWideHolds(snapshot))]).filter(
    (hold) =>
      hold.reach !== 'object' &&
      !hasFreezeEnded(snapshot, hold) &&
      !records?.some(({ id }) => id === hold.id) &&
      !writer.freezes.some(({ environment }) => environment === hold.environment) &&
      environmentsWrittenBy(context, writer).includes(hold.environment),
  );
}
