import type { ActionResult } from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { resultFingerprintOf } from '@/lib/engine/actions/outcome';
import { write } from '@/lib/features/operation';
import { REQUEST_ANNOTATION } from '@/lib/model/kinds';
import type { Text } from '@/lib/text/spans';
import { explainRefusal } from './eligibility';
import { INVALID_TARGET, performAction, targetInput, type ActionTarget } from './perform';

export function requestReconcile(
  viewer: Viewer,
  target: ActionTarget,
  reason?: Text,
): Promise<ActionResult> {
  return performAction(viewer, target, {
    action: 'reconcile',
    reason,
    refusal: ({ object }) => explainRefusal(viewer.server.readOnly, object, 'reconcile'),
    async send(writer, { object }, { at }) {
      const token = new Date(at).toISOString();
      // Record the object's status before patching it. The watch may update the object before the patch
      // request returns.
      const earlier = {
        earlierToken: object.request?.token ?? null,
        earlierResult: resultFingerprintOf(object),
        earlierRunAt: object.kind === 'ImageUpdateAutomation' ? object.lastRunAt : null,
      };
      const patch = { metadata: { annotations: { [REQUEST_ANNOTATION]: token } } };
      const generation = await writer.patch(object, patch);
      const following = { token, generation, ...earlier };
      return { outcome: 'requested', detail: 'Waiting for the controller.', following };
    },
  });
}

export const reconcile = write({
  name: 'reconcile',
  input: targetInput,
  complaints: { target: INVALID_TARGET },
  run: (viewer, { target }) => requestReconcile(viewer, target),
});
