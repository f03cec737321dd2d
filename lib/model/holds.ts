// A hold is a reason for a Flux object to stay suspended: either a suspension or a freeze. An object can have
// several holds, and it resumes when the last one ends.
import { listOf } from '@/lib/text/words';
import type { Ref } from './identity';
import type { KindWithRole } from './kinds';

/** A suspension that a person or Git asked for, as opposed to one that a freeze needs. */
export type Suspension = {
  reason: string | null;
  by: string | null;
  at: number | null;
  /**
   * True if `at` was taken from `managedFields`. That time is only an estimate, because later edits also
   * update it.
   */
  isStartEstimated: boolean;
  until: number | null;
};

/** A freeze stops Flux from committing new tags for an environment between `since` and `until`. */
export type Freeze = {
  id: string;
  environment: string;
  since: number;
  until: number;
  by: string;
  reason: string;
};

/** A freeze as recorded on one object, in the annotation `tagtrail.dev/freezes`. */
export type FreezeHold = Freeze & {
  /**
   * How much the freeze covers. `tagtrail check` uses this to work out which other objects should be
   * suspended too.
   */
  reach: 'cluster' | 'namespace' | 'object';
  /** Set when someone has resumed the object on purpose during the freeze. */
  exception: { by: string; at: number } | null;
  /** When the object was suspended again after its last exception. Tags that it wrote until then were approved. */
  rejoinedAt: number | null;
};

/**
 * The objects that a freeze may suspend, matching one RBAC permission to patch. A null namespace or name
 * means all.
 */
export type FreezeScope = {
  kind: KindWithRole<'writer'>;
  namespace: string | null;
  name: string | null;
};

/**
 * A freeze as Tagtrail stores it. Tagtrail enforces freezes with its own account, so `scope` limits the
 * freeze to the objects that its author was allowed to patch. Ending a freeze early sets `until` to the
 * current time and sets `thawedBy`.
 */
export type FreezeRecord = Freeze & { scope: FreezeScope; thawedBy: string | null };

export type Holds = { suspension: Suspension | null; freezes: FreezeHold[] };

/**
 * The controllers that apply manifests. They overwrite manual changes to any field that a manifest declares.
 */
export type ApplyingController = 'kustomize-controller' | 'helm-controller' | 'flux-operator';

export function isInScope(
  scope: FreezeScope,
  { kind, namespace, name }: Ref & { kind: string },
): boolean {
  return (
    scope.kind === kind &&
    (scope.namespace ?? namespace) === namespace &&
    (scope.name ?? name) === name
  );
}

/**
 * Returns the freezes that currently keep an object suspended, leaving out those for which someone made an
 * exception.
 */
export function enforcedFreezes({ freezes }: Holds): FreezeHold[] {
  return freezes.filter(({ exception }) => exception === null);
}

export function isHeld(holds: Holds): boolean {
  return holds.suspension !== null || enforcedFreezes(holds).length > 0;
}

/** Names freezes in a sentence, for example `the freeze of prod` or `the freezes of staging and prod`. */
export function nameFreezes(freezes: readonly { environment: string }[]): string {
  const names = [...new Set(freezes.map(({ environment }) => environment))];
  return `the ${names.length > 1 ? 'freezes' : 'freeze'} of ${listOf(names)}`;
}
