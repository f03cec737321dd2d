import { refusedProgress, type ActionResult } from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { write } from '@/lib/features/operation';
import {
  actOnLeader,
  INVALID_CONTROLLER,
  controllerInput,
  type ControllerTarget,
} from './controller-target';

/** Saves a goroutine dump and the log, which the restart would destroy, then deletes the leader's pod. */
export function restartLeader(
  viewer: Viewer,
  target: ControllerTarget,
  unattended?: { proof: string; isStillHung(): boolean },
): Promise<ActionResult> {
  const intent = { action: 'restart', reason: unattended?.proof } as const;
  return actOnLeader(viewer, target, intent, async (writer, { controller, pod }) => {
    if (writer.isAnotherRestartUnderWay())
      return refusedProgress('denied', 'Another restart of it is under way.');

    const awaited = writer.listStalledIds(controller);
    const evidence = await writer.gatherEvidence(pod);
    const hasEvidence = evidence.goroutines !== null || evidence.log.length > 0;
    writer.saveEvidence(pod, evidence);
    if (unattended && !unattended.isStillHung()) {
      return {
        outcome: 'cancelled',
        detail:
          'The hang was no longer in sight once the evidence was saved, so nothing was deleted.',
        following: null,
      };
    }

    await writer.deleteLeader(controller, pod);
    return {
      outcome: 'requested',
      detail: `${hasEvidence ? 'Saved the evidence and deleted' : 'No evidence could be read. Deleted'} pod ${pod.name}. Waiting for a new leader.`,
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
