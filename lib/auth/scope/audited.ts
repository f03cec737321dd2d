import { findDenialNow, type Caller } from '@/lib/auth/caller';
import type { Permission } from '@/lib/auth/permissions';
import type { ObjectKey } from '@/lib/model/finding';
import { keyOf } from '@/lib/model/objects';
import { statusOf } from '@/lib/sources/kube/api';
import type { InternalActionName, ActionProgress } from '@/lib/store/audit-store';
import type { Action } from '@/lib/store/entry';
import { plain } from '@/lib/text/spans';
import { messageOf } from '@/lib/text/words';
import type { Services } from './services';
import { Writer } from './writer';

// The one write path: every action is in the audit log before it is authorised or sent.

/** The audit records that were opened, and why the action was not taken, if it was not. */
export type ActionResult = { ids: number[]; error: string | null };

export type PlannedWrite = ObjectKey & Pick<Action, 'action'> & Partial<Pick<Action, 'reason'>>;

/** `authorise` checks the caller's permissions with the cluster, and returns a `Writer` only if they have them all. */
export type PerformAction = (
  authorise: (...permissions: Permission[]) => Promise<Writer>,
  action: Action,
) => Promise<ActionProgress>;

const PATCH_ACTIONS: readonly PlannedWrite['action'][] = ['reconcile', 'suspend', 'resume'];

/** These change nothing in a cluster, so they work while it is unreachable. */
const INTERNAL_ACTIONS: readonly string[] = [
  'acknowledge',
  'note',
  'close',
  'mute',
  'unmute',
  'share',
  'revoke',
] satisfies InternalActionName[];

class Denied extends Error {}

export function rejectedResult(error: string): ActionResult {
  return { ids: [], error };
}

export function refusedProgress(outcome: 'denied' | 'error', detail: string): ActionProgress {
  return { outcome, detail, following: null };
}

export function succeededProgress(detail: string): ActionProgress {
  return { outcome: 'succeeded', detail, following: null };
}

function describeMissingObject(target: ObjectKey): string {
  return `There is no ${target.kind} ${keyOf(target)} on ${target.cluster}.`;
}

export function notFoundProgress(target: ObjectKey): ActionProgress {
  return refusedProgress('denied', describeMissingObject(target));
}

function progressFromError(error: unknown): ActionProgress {
  const status = statusOf(error);
  const timeoutNote = status === 'timeout' ? ' The change may still arrive.' : '';
  return refusedProgress(
    status === 403 || error instanceof Denied ? 'denied' : 'error',
    messageOf(error) + timeoutNote,
  );
}

export async function runAudited(
  services: Services,
  caller: Caller,
  intent: PlannedWrite,
  act: PerformAction,
): Promise<ActionResult> {
  const { cluster, kind, namespace, name, action, reason = null } = intent;
  const target = { cluster, kind, namespace, name };
  const actor = caller.nameOn(cluster);
  // A namespace's audit log is read by its tenants, so an outsider's attempt goes to Tagtrail's log instead.
  if (!caller.sees(cluster, namespace || null)) {
    services.log.warn(
      { user: actor, action, target },
      `Refused ${actor} an action in a namespace that they cannot see.`,
    );
    return rejectedResult(describeMissingObject(target));
  }

  const monitor = services.clusters.find((each) => each.name === cluster);
  // The audit record would go into the history of whichever cluster had this name last.
  if (monitor && !monitor.isIdentified)
    return rejectedResult(`Nothing was changed, because Tagtrail has not reached ${cluster} yet.`);
  const now = (): number => monitor?.connection.api.now() ?? services.now();
  const record = { ...target, actor, action, reason, at: now() };
  let begun: Action & ObjectKey;
  try {
    begun = { ...record, id: services.store.audit.begin(record) };
  } catch (error) {
    return rejectedResult(
      `Nothing was changed, because the audit log cannot be written: ${messageOf(error)}.`,
    );
  }

  const isOwn = INTERNAL_ACTIONS.includes(action);
  const authorise = async (...permissions: Permission[]): Promise<Writer> => {
    const refusal = await findDenialNow(caller, cluster, permissions);
    if (refusal) throw new Denied(refusal);
    if (!isOwn) await monitor?.confirmIdentity();
    return new Writer(services, begun);
  };
  const progress = await act(authorise, begun).catch(progressFromError);
  services.store.audit.update(begun.id, progress, now());

  const hasFailed = progress.outcome === 'denied' || progress.outcome === 'error';
  // The watch brings the effect of a patch. Refreshing after each one would make a freeze of 1,000 objects slow.
  if (!hasFailed && !PATCH_ACTIONS.includes(action)) monitor?.refresh();
  services.announce();
  return { ids: [begun.id], error: hasFailed ? plain(progress.detail) : null };
}
