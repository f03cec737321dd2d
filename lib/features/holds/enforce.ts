// Suspends or resumes one object so that it matches the stored freezes and the end time of its suspension.
// The server's `HoldKeeper` calls this for each object that does not match.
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

/** The action, actor and reason that the audit log records for an automatic suspend or resume. */
export type Enforcement = { action: 'suspend' | 'resume'; actor: string; reason: string };

const TAGTRAIL = 'tagtrail';

function describeFreeze({ environment, reason }: Freeze): string {
  return `Freeze of ${environment}: ${reason}`;
}

/**
 * Decides how the audit log describes an automatic change. A change that carries out a user's freeze or thaw
 * is recorded under that user's name. Any other change is recorded under the name `tagtrail`.
 */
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
    async send(writer, located, { at }) {
      const { before, holds } = await changeHolds(writer, located, at);
      return succeededProgress(describeResult(before, holds, step));
    },
  });
}
