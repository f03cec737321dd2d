// One step of the loop that makes the cluster match the stored freezes and the end times of suspensions.
import { succeededProgress, type ActionResult } from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { changeHolds } from '@/lib/features/actions/change-holds';
import { performAction } from '@/lib/features/actions/perform';
import {
  enforcedFreezes,
  isHeld,
  type Freeze,
  type FreezeRecord,
  type Holds,
} from '@/lib/model/holds';
import type { FluxObject } from '@/lib/model/objects';

/** What the audit log says of a step. */
export type Enforcement = { action: 'suspend' | 'resume'; actor: string; reason: string };

const TAGTRAIL = 'tagtrail';

function describeFreeze({ environment, reason }: Freeze): string {
  return `Freeze of ${environment}: ${reason}`;
}

/** A step that carries out someone's freeze or thaw is recorded under their name, and any other under Tagtrail's. */
export function explainEnforcement(
  object: FluxObject,
  wanted: Holds,
  records: readonly FreezeRecord[],
): Enforcement {
  const changed = wanted.freezes.find(
    ({ id, until, reason }) =>
      !object.freezes.some(
        (hold) => hold.id === id && hold.until === until && hold.reason === reason,
      ),
  );
  if (changed) return { action: 'suspend', actor: changed.by, reason: describeFreeze(changed) };

  const ended = object.freezes.find(({ id }) => !wanted.freezes.some((hold) => hold.id === id));
  const thawedBy = records.find(({ id }) => id === ended?.id)?.thawedBy;
  if (ended && thawedBy)
    return { action: 'resume', actor: thawedBy, reason: `Thaw of ${ended.environment}` };

  const [binding] = enforcedFreezes(wanted);
  return binding && !ended && object.suspension === wanted.suspension
    ? { action: 'suspend', actor: TAGTRAIL, reason: describeFreeze(binding) }
    : { action: 'resume', actor: TAGTRAIL, reason: 'The scheduled end time was reached' };
}

function describeResult(before: FluxObject, holds: Holds, { action }: Enforcement): string {
  if (isHeld(holds) !== before.suspended) return before.suspended ? 'Resumed.' : 'Suspended.';
  if (action === 'suspend') return 'Recorded the freeze in the object’s annotations.';
  return before.suspended
    ? 'One suspension or freeze has ended, but another still keeps the object suspended.'
    : 'The freeze has ended. The object had already been resumed.';
}

export function enforceHolds(
  viewer: Viewer,
  cluster: string,
  { kind, namespace, name }: FluxObject,
  step: Enforcement,
): Promise<ActionResult> {
  const target = { cluster, kind, namespace, name };
  return performAction(viewer, target, {
    action: step.action,
    reason: step.reason,
    refusal: () => null,
    async send(writer, placed, { at }) {
      const { before, holds } = await changeHolds(writer, placed, at);
      return succeededProgress(describeResult(before, holds, step));
    },
  });
}
