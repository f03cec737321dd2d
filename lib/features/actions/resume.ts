import { z } from 'zod';
import { succeededProgress, type ActionResult } from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { resultFingerprintOf } from '@/lib/engine/actions/outcome';
import type { InCluster } from '@/lib/features/clusters';
import { write } from '@/lib/features/operation';
import { enforcedFreezes, isHeld, nameFreezes } from '@/lib/model/holds';
import { fluxInfoOn } from '@/lib/model/kinds';
import { formatTime } from '@/lib/text/time';
import { changeHolds } from './change-holds';
import { explainRefusal } from './eligibility';
import { INVALID_TARGET, performAction, targetInput, type ActionTarget } from './perform';

/**
 * Refuses to resume a frozen object without a confirmation. Otherwise, a user whose page was loaded before
 * the freeze began could exempt the object from the freeze by accident.
 */
function refuseUnconfirmed({ cluster, object }: InCluster): string | null {
  const freezes = enforcedFreezes(cluster.fleet.wantedHolds(object));
  return object.suspension === null && freezes.length > 0
    ? `This object is suspended by ${nameFreezes(freezes)}. To make an exception to the freeze, press Resume again and confirm.`
    : null;
}

/**
 * Ends a person's suspension of an object. If a freeze also applies, the object stays suspended unless
 * `isException` is set.
 */
function endSuspension(
  viewer: Viewer,
  target: ActionTarget,
  isException: boolean,
): Promise<ActionResult> {
  return performAction(viewer, target, {
    action: 'resume',
    reason: isException ? 'Exempted from a freeze' : null,
    refusal: (located) =>
      explainRefusal(viewer.server.readOnly, located.object, 'resume') ??
      (isException ? null : refuseUnconfirmed(located)),
    async send(writer, located, { actor, at }) {
      const exception = isException ? { by: actor, at } : null;
      const { before, holds, generation } = await changeHolds(
        writer,
        located,
        at,
        ({ freezes }) => ({
          suspension: null,
          freezes: freezes.map((hold) => ({ ...hold, exception: hold.exception ?? exception })),
        }),
      );
      if (isHeld(holds))
        return succeededProgress(
          `The manual suspension has ended, but the object is still suspended by ${nameFreezes(enforcedFreezes(holds))}.`,
        );
      return {
        outcome: 'requested',
        detail: 'Resumed. Waiting for the controller.',
        following: {
          token: fluxInfoOn(before.kind).suspendAnnotation ? formatTime(at) : null,
          earlierToken: before.request?.token ?? null,
          generation,
          earlierResult: resultFingerprintOf(before),
        },
      };
    },
  });
}

export const resume = write({
  name: 'resume',
  input: targetInput.extend({ isException: z.boolean().nullish() }),
  complaints: { target: INVALID_TARGET, isException: 'isException must be true or false.' },
  run: (viewer, { target, isException }) => endSuspension(viewer, target, isException === true),
});
