import { z } from 'zod';
import { permissionsToDump, permissionToRestart, type Permission } from '@/lib/auth/permissions';
import { notFoundProgress, refusedProgress, type ActionResult } from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import type { Writer } from '@/lib/auth/scope/writer';
import { READ_ONLY_MESSAGE } from '@/lib/features/actions/eligibility';
import { targetSchema } from '@/lib/features/actions/perform';
import { findCluster } from '@/lib/features/clusters';
import type { Controller, Pod } from '@/lib/model/controller-objects';
import type { Ref } from '@/lib/model/identity';
import { leaderOf } from '@/lib/model/pods';
import { find, isLive, type Snapshot } from '@/lib/model/snapshot';
import type { ControllerActionName, ActionProgress } from '@/lib/store/audit-store';

/**
 * `pod` is the leader pod that the user's page showed. This stops an outdated page from acting on a newer
 * leader pod.
 */
const controllerTargetSchema = targetSchema.extend({
  kind: z.literal('Deployment'),
  pod: z.string().max(253),
});
export type ControllerTarget = z.infer<typeof controllerTargetSchema>;

export const controllerInput = z.object({ target: controllerTargetSchema });

export const INVALID_CONTROLLER =
  'The request does not name a Flux controller that Tagtrail can act on.';

/**
 * Returns the reason why the action is not possible on the controller's leader pod, or null if it is
 * possible. A disabled button shows the same reason.
 */
export function findControllerRefusal(
  readOnly: boolean,
  snapshot: Snapshot,
  controller: Controller,
  action: ControllerActionName,
): string | null {
  if (readOnly && action === 'restart') return READ_ONLY_MESSAGE;
  if (!isLive(snapshot, { kind: 'Pod', namespace: controller.namespace }))
    return `Tagtrail cannot see the pods in ${controller.namespace}.`;
  const pod = leaderOf(snapshot, controller)?.pod;
  if (!pod) return 'None of the controller’s pods is the leader at the moment.';
  if (pod.deleting) return 'The controller’s leader pod is already being deleted.';
  return action === 'capture' && !pod.running
    ? 'The controller’s leader pod is not running.'
    : null;
}

export function permissionsFor(action: ControllerActionName, pod: Ref): Permission[] {
  return action === 'capture' ? permissionsToDump(pod) : [permissionToRestart(pod)];
}

export function actOnLeader(
  viewer: Viewer,
  { pod: expectedPod, ...target }: ControllerTarget,
  intent: { action: ControllerActionName; reason?: string },
  act: (writer: Writer, leader: { controller: Controller; pod: Pod }) => Promise<ActionProgress>,
): Promise<ActionResult> {
  return viewer.audited({ ...target, ...intent }, async (authorise) => {
    const snapshot = findCluster(viewer, target.cluster)?.snapshot;
    const controller = snapshot && find(snapshot, 'Deployment', target);
    if (!controller) return notFoundProgress(target);

    const refusal = findControllerRefusal(
      viewer.server.readOnly,
      snapshot,
      controller,
      intent.action,
    );
    const pod = leaderOf(snapshot, controller)?.pod;
    if (refusal || pod?.name !== expectedPod)
      return refusedProgress(
        'denied',
        refusal ??
          `Pod ${expectedPod} is no longer the leader. Reload the page and check the new leader before you try again.`,
      );
    return act(await authorise(...permissionsFor(intent.action, pod)), { controller, pod });
  });
}
