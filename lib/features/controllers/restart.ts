import { refusedProgress, type ActionResult } from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { write } from '@/lib/features/operation';
import {
  actOnLeader,
  INVALID_CONTROLLER,
  controllerInput,
  type ControllerTarget,
} from './controller-target';

/**
 * Restarts a controller by deleting its leader pod. A goroutine dump and the log are saved first, because the
 * restart destroys both.
 */
export function restartLeader(
  viewer: Viewer,
  target: ControllerTarget,
  unattended?: { proof: string; isStillHung(): boolean },
): Promise<ActionResult> {
  const intent = { action: 'restart', reason: unattended?.proof } as const;
  return actOnLeader(viewer, target, intent, async (writer, { controller, pod }) => {
    if (writer.isAnotherRestartUnderWay())
      return refusedProgress('denied', 'This controller is already being restarted.');

    const awaited = writer.listStalledIds(controller);
    const evidence = await writer.gatherEvidence(pod);
    const hasEvidence = evidence.goroutines !== null || evidence.log.length > 0;
    writer.saveEvidence(pod, evidence);
    if (unattended && !unattended.isStillHung()) {
      return {
        outcome: 'cancelled',
        detail:
          'After saving the goroutine dump and log, Tagtrail could no longer confirm the hang, so it did not delete the pod.',
        following: null,
      };
    }

    await writer.deleteLeader(controller, pod);
    return {
      outcome: 'requested',
      detail: `${hasEvidence ? 'Saved the evidence and deleted' : 'Could not read a goroutine dump or the log. Deleted'} pod ${pod.name}. Waiting for a new leader.`,
      following: { podUid: pod.uid, awaited },
    };
  });
}

export const restart = write({
  name: 'restart',
  input: controllerInput,
  complaints: { target: INVALID_CONTROLLER },
  run: (viewer, { target }) => restartLeader(viewer, target),
});
