import { lacksAnyNow, type Caller } from '@/lib/auth/caller';
import type { Permission } from '@/lib/auth/permissions';
import type { ObjectKey } from '@/lib/model/finding';
import { keyOf } from '@/lib/model/objects';
import { statusOf } from '@/lib/sources/kube/api';
import type { OwnActionName, Progress } from '@/lib/store/audit-store';
import type { Action } from '@/lib/store/entry';
import { plain } from '@/lib/text/spans';
import { messageOf } from '@/lib/text/words';
import type { Services } from './services';
import { Writer } from './writer';

// The one write path: every action is in the audit log before it is authorised or sent.

/** The audit records that were opened, and why the action was not taken, if it was not. */
export type ActionResult = { ids: number[]; error: string | null };

export type Intent = ObjectKey & Pick<Action, 'action'> & Partial<Pick<Action, 'reason'>>;

/** `authorise` checks the caller's permissions with the cluster, and returns a `Writer` only if they have them all. */
export type Act = (
  authorise: (...permissions: Permission[]) => Promise<Writer>,
  action: Action,
) => Promise<Progress>;

const PATCH_ACTIONS: readonly Intent['action'][] = ['reconcile', 'suspend', 'resume'];

/** These change nothing in a cluster, so they work while it is unreachable. */
const OWN_ACTIONS: readonly string[] = [
  'acknowledge',
  'note',
  'close',
  'mute',
  'unmute',
  'share',
  'revoke',
] satisfies OwnActionName[];

class Denied extends Error {}

export function rejected(error: string): ActionResult {
  return { ids: [], error };
}

export function refused(outcome: 'denied' | 'error', detail: string): Progress {
  return { outcome, detail, following: null };
}

export function done(detail: string): Progress {
  return { outcome: 'succeeded', detail, following: null };
}

function absenceOf(target: ObjectKey): string {
  return `There is no ${target.kind} ${keyOf(target)} on ${target.cluster}.`;
}

export function missing(target: ObjectKey): Progress {
  return refused('denied', absenceOf(target));
}

function failedWith(error: unknown): Progress {
  const status = statusOf(error);
  const doubt = status === 'timeout' ? ' The change may still arrive.' : '';
  return refused(
    status === 403 || error instanceof Denied ? 'denied' : 'error',
    messageOf(error) + doubt,
  );
}

export async function audited(
  services: Services,
  caller: Caller,
  intent: Intent,
  act: Act,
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
    return rejected(absenceOf(target));
  }

  const monitor = services.clusters.find((each) => each.name === cluster);
  // The audit record would go into the history of whichever cluster had this name last.
  if (monitor && !monitor.isIdentified)
    return rejected(`Nothing was changed, because Tagtrail has not reached ${cluster} yet.`);
  const now = (): number => monitor?.connection.api.now() ?? services.now();
  const record = { ...target, actor, action, reason, at: now() };
  let begun: Action & ObjectKey;
  try {
    begun = { ...record, id: services.store.audit.begin(record) };
  } catch (error) {
    return rejected(
      `Nothing was changed, because the audit log cannot be written: ${messageOf(error)}.`,
    );
  }

  const isOwn = OWN_ACTIONS.includes(action);
  const authorise = async (...permissions: Permission[]): Promise<Writer> => {
    const refusal = await lacksAnyNow(caller, cluster, permissions);
    if (refusal) throw new Denied(refusal);
    if (!isOwn) await monitor?.confirmIdentity();
    return new Writer(services, begun);
  };
  const progress = await act(authorise, begun).catch(failedWith);
  services.store.audit.update(begun.id, progress, now());

  const hasFailed = progress.outcome === 'denied' || progress.outcome === 'error';
  // The watch brings the effect of a patch. Refreshing after each one would make a freeze of 1,000 objects slow.
  if (!hasFailed && !PATCH_ACTIONS.includes(action)) monitor?.refresh();
  services.announce();
  return { ids: [begun.id], error: hasFailed ? plain(progress.detail) : null };
}
