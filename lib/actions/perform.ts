// The one write path: audit, authorise, patch, then hand over to `follow`.
import { z } from 'zod';
import type { Caller } from '@/lib/auth/caller';
import { automationsNear } from '@/lib/flux/chain';
import { FLUX_KINDS } from '@/lib/flux/kinds';
import { keyOf, type FluxObject } from '@/lib/flux/model';
import { fields, integer } from '@/lib/flux/parse/fields';
import { find } from '@/lib/flux/snapshot';
import { statusOf } from '@/lib/kube/api';
import type { Monitor } from '@/lib/runtime/monitor';
import type { Runtime } from '@/lib/runtime/runtime';
import type { ActionName, Progress } from '@/lib/store/audit-store';
import { messageOf } from '@/lib/text/words';
import { ACTIONABLE_KINDS, refusalOf } from './eligibility';

const name = z.string().min(1).max(253);
export const targetSchema = z.object({
  cluster: z.string().min(1).max(1000),
  kind: z.enum(ACTIONABLE_KINDS),
  namespace: name,
  name,
});
export type Target = z.infer<typeof targetSchema>;

/** The audit records that were opened, and why the action was not taken, if it was not. */
export type ActionResult = { ids: number[]; error: string | null };

export type Plan = {
  action: ActionName;
  reason?: string | null;
  patch(actor: string, now: number): object;
  /** Where the action stands once the cluster has taken the patch. */
  accepted(before: FluxObject, generation: number, now: number): Progress;
};

export function rejected(error: string): ActionResult {
  return { ids: [], error };
}

export function locate(
  runtime: Runtime,
  caller: Caller,
  target: Target,
): { monitor: Monitor | null; object: FluxObject | null } {
  const monitor = runtime.clusters.find(({ name }) => name === target.cluster) ?? null;
  const isVisible = monitor && caller.sees(monitor.name, target.namespace);
  return {
    monitor,
    object: isVisible ? find(monitor.current.snapshot, target.kind, target) : null,
  };
}

function refused(outcome: 'denied' | 'error', detail: string): Progress {
  return { outcome, detail, following: null };
}

async function send(
  monitor: Monitor,
  object: FluxObject,
  plan: Plan,
  actor: string,
  now: number,
): Promise<Progress> {
  const resource = { apiVersion: object.apiVersion, plural: FLUX_KINDS[object.kind].plural };
  try {
    const patched = await monitor.connection.api.patch(resource, object, plan.patch(actor, now));
    return plan.accepted(
      object,
      integer(fields(fields(patched).metadata).generation) ?? object.generation,
      now,
    );
  } catch (error) {
    const status = statusOf(error);
    const doubt = status === 'timeout' ? ' The change may still arrive.' : '';
    return refused(status === 403 ? 'denied' : 'error', messageOf(error) + doubt);
  }
}

export async function perform(
  runtime: Runtime,
  caller: Caller,
  input: unknown,
  plan: Plan,
): Promise<ActionResult> {
  const target = targetSchema.safeParse(input).data;
  if (!target) return rejected('That is not an object that Tagtrail can act on.');
  const { monitor, object } = locate(runtime, caller, target);
  const now = (): number => monitor?.connection.api.now() ?? runtime.now();
  const [actor, at] = [caller.nameOn(target.cluster), now()];

  const action = { ...target, at, actor, action: plan.action, reason: plan.reason ?? null };
  let id: number;
  try {
    id = runtime.store.audit.begin(action);
  } catch (error) {
    return rejected(
      `Nothing was changed, because the audit log cannot be written: ${messageOf(error)}.`,
    );
  }

  let progress = refused(
    'denied',
    `There is no ${target.kind} ${keyOf(target)} on ${target.cluster}.`,
  );
  if (monitor && object) {
    const refusal = refusalOf(runtime.settings.readOnly, object, plan.action);
    progress = refusal ? refused('denied', refusal) : await send(monitor, object, plan, actor, at);
  }
  const hasFailed = progress.outcome === 'denied' || progress.outcome === 'error';
  runtime.store.audit.update(id, progress, now());
  if (monitor && object && !hasFailed) {
    const timelines = new Set([object, ...automationsNear(monitor.current.snapshot, object)]);
    monitor.recorder.noteAction([...timelines], { ...action, id });
    monitor.refresh();
  }
  runtime.announce();
  return { ids: [id], error: hasFailed ? progress.detail : null };
}
