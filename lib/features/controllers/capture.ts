import {
  succeededProgress,
  refusedProgress,
  rejectedResult,
  type ActionResult,
} from '@/lib/auth/scope/audited';
import { summariseCapture } from '@/lib/engine/evidence/evidence';
import { write } from '@/lib/features/operation';
import { actOnLeader, INVALID_CONTROLLER, controllerInput } from './controller-target';

export const capture = write({
  name: 'capture',
  input: controllerInput,
  complaints: { target: INVALID_CONTROLLER },
  async run(viewer, { target }): Promise<ActionResult> {
    const limitError = viewer.checkStorageQuota();
    if (limitError) return rejectedResult(limitError);
    return actOnLeader(viewer, target, { action: 'capture' }, async (writer, { pod }) => {
      const evidence = await writer.gatherEvidence(pod);
      if (!evidence.goroutines) return refusedProgress('error', evidence.problems[0] ?? '');
      writer.saveEvidence(pod, evidence);
      return succeededProgress(`${summariseCapture(evidence)}.`);
    });
  },
});
