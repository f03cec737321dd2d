import { acceptsActions } from '@/lib/model/controllers';
import { ALL_FLUX_KINDS, FLUX_KINDS } from '@/lib/model/kinds';
import type { FluxObject } from '@/lib/model/objects';
import type { ActionName } from '@/lib/store/audit-store';

export const SUSPENDABLE_KINDS = ALL_FLUX_KINDS.filter(
  (kind) => FLUX_KINDS[kind].actions === 'all',
);

export const READ_ONLY_MESSAGE =
  'Tagtrail was started with --read-only. Changes to the cluster are turned off.';

/**
 * Returns the reason why the action is not possible, or null if it is possible. `subject` is how the message
 * refers to the object.
 */
export function explainRefusal(
  readOnly: boolean,
  object: FluxObject,
  action: ActionName,
  subject = 'This object',
): string | null {
  if (readOnly) return READ_ONLY_MESSAGE;
  if (action !== 'reconcile' && !SUSPENDABLE_KINDS.includes(object.kind))
    return `Tagtrail can reconcile ${FLUX_KINDS[object.kind].nouns}, but cannot suspend or resume them. Use the command line instead.`;
  if (object.kind === 'ImagePolicy' && !acceptsActions(object))
    return 'Reconciling, suspending or resuming an ImagePolicy requires Flux 2.7 or later.';
  if (object.deleting) return `${subject} is being deleted.`;
  if (action === 'resume') return object.suspended ? null : `${subject} is not suspended.`;
  // An object that is suspended only by a freeze can still be suspended by a person, so that it stays
  // suspended after the freeze ends.
  if (action === 'suspend') return object.suspension ? `${subject} is already suspended.` : null;
  return object.suspended ? `${subject} is suspended. Resume it first.` : null;
}
