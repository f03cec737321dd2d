// The holds that keep a Flux object suspended. Each hold is independent, and the object runs again when the last one ends.
import { listOf } from '@/lib/text/words';
import type { Ref } from './identity';
import type { KindWithRole } from './kinds';

/** A suspension that a person or Git asked for, as opposed to one that a freeze needs. */
export type Suspension = {
  reason: string | null;
  by: string | null;
  at: number | null;
  /** True when `at` comes from `managedFields`, whose time also moves with later edits. */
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

/** A freeze as it is noted on one object, in the annotation `tagtrail.dev/freezes`. */
export type FreezeHold = Freeze & {
  /** How much the freeze covers, so that `tagtrail check` can tell which other objects should be held. */
  reach: 'cluster' | 'namespace' | 'object';
  /** Set when someone has resumed the object on purpose during the freeze. */
  exception: { by: string; at: number } | null;
};

/** The objects that one permission to patch covers. A null namespace or name stands for all. */
export type FreezeScope = {
  kind: KindWithRole<'writer'>;
  namespace: string | null;
  name: string | null;
};

/**
 * A freeze as Tagtrail stores it. Tagtrail enforces it with its own account, so `scope` limits it to what its author
 * was allowed to patch. A thaw moves `until` to the present and sets `thawedBy`.
 */
export type FreezeRecord = Freeze & { scope: FreezeScope; thawedBy: string | null };

export type Holds = { suspension: Suspension | null; freezes: FreezeHold[] };

/** The controllers that apply manifests, and so put back any field that a manifest declares. */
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

/** The freezes that keep an object suspended. A freeze with an exception does not. */
export function enforcedFreezes({ freezes }: Holds): FreezeHold[] {
  return freezes.filter(({ exception }) => exception === null);
}

export function isHeld(holds: Holds): boolean {
  return holds.suspension !== null || enforcedFreezes(holds).length > 0;
}

/** Such as `the freeze of prod`, or `the freezes of staging and prod`. */
export function nameFreezes(freezes: readonly { environment: string }[]): string {
  const names = [...new Set(freezes.map(({ environment }) => environment))];
  return `the ${names.length > 1 ? 'freezes' : 'freeze'} of ${listOf(names)}`;
}
