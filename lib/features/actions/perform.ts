// Changes a Flux object. The engine then follows the action to its outcome.
import { z } from 'zod';
import { toPatch } from '@/lib/auth/permissions';
import { missing, refused, type ActionResult } from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import type { Writer } from '@/lib/auth/scope/writer';
import { findCluster, type Placed } from '@/lib/features/clusters';
import { ALL_FLUX_KINDS, FLUX_KINDS } from '@/lib/model/kinds';
import { find } from '@/lib/model/snapshot';
import type { ActionName, Progress } from '@/lib/store/audit-store';
import type { Action } from '@/lib/store/entry';
import type { Text } from '@/lib/text/spans';

const name = z.string().min(1).max(253);

export const targetSchema = z.object({
  cluster: z.string().min(1).max(1000),
  kind: z.enum(ALL_FLUX_KINDS.filter((kind) => FLUX_KINDS[kind].actions !== 'none')),
  namespace: name,
  name,
});

export type Target = z.infer<typeof targetSchema>;

export const targetInput = z.object({ target: targetSchema });

export const BAD_TARGET = 'That is not an object that Tagtrail can act on.';

export type Plan = {
  action: ActionName;
  reason?: Text | string | null;
  /** Why the action cannot be taken on this object, or null if it can. */
  refusal(placed: Placed): string | null;
  /** Sends the change, and returns where the action stands once the cluster has accepted it. */
  send(writer: Writer, placed: Placed, action: Action): Promise<Progress>;
};

export function locate(viewer: Viewer, target: Target): Placed | null {
  const cluster = findCluster(viewer, target.cluster);
  const object = cluster && find(cluster.snapshot, target.kind, target);
  return object && { cluster, object };
}

export function targetOf({ cluster, object }: Placed): Target {
  return {
    cluster: cluster.name,
    kind: object.kind,
    namespace: object.namespace,
    name: object.name,
  };
}

export function perform(viewer: Viewer, target: Target, plan: Plan): Promise<ActionResult> {
  const { action, reason } = plan;
  return viewer.audited({ ...target, action, reason }, async (authorise, begun) => {
    const placed = locate(viewer, target);
    if (!placed) return missing(target);
    const refusal = plan.refusal(placed);
    if (refusal) return refused('denied', refusal);
    return plan.send(await authorise(toPatch(placed.object)), placed, begun);
  });
}
