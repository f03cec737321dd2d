import { z } from 'zod';
import { done, type ActionResult } from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { resultMarkOf } from '@/lib/engine/actions/outcome';
import type { Placed } from '@/lib/features/clusters';
import { write } from '@/lib/features/operation';
import { bindingFreezes, isHeld, nameFreezes } from '@/lib/model/holds';
import { fluxInfoOn } from '@/lib/model/kinds';
import { formatTime } from '@/lib/text/time';
import { changeHolds } from './change-holds';
import { refusalOf } from './eligibility';
import { BAD_TARGET, perform, targetInput, type Target } from './perform';

/** A page that was loaded before the freeze began would otherwise make an exception without asking. */
function refuseUnconfirmed({ cluster, object }: Placed): string | null {
  const freezes = bindingFreezes(cluster.fleet.wantedHolds(object));
  return object.suspension === null && freezes.length > 0
    ? `It is held by ${nameFreezes(freezes)}. Press Resume again and confirm, to make an exception for it.`
    : null;
}

/** Ends a person's suspension. A freeze still holds the object afterwards, unless `isException` is set. */
function endSuspension(
  viewer: Viewer,
  target: Target,
  isException: boolean,
): Promise<ActionResult> {
  return perform(viewer, target, {
    action: 'resume',
    reason: isException ? 'An exception to a freeze' : null,
    refusal: (placed) =>
      refusalOf(viewer.server.readOnly, placed.object, 'resume') ??
      (isException ? null : refuseUnconfirmed(placed)),
    async send(writer, placed, { actor, at }) {
      const exception = isException ? { by: actor, at } : null;
      const { before, holds, generation } = await changeHolds(
        writer,
        placed,
        at,
        ({ freezes }) => ({
          suspension: null,
          freezes: freezes.map((hold) => ({ ...hold, exception: hold.exception ?? exception })),
        }),
      );
      if (isHeld(holds))
        return done(
          `The suspension has ended, but it is still held by ${nameFreezes(bindingFreezes(holds))}.`,
        );
      return {
        outcome: 'requested',
        detail: 'Resumed. Waiting for the controller.',
        following: {
          token: fluxInfoOn(before.kind).suspendAnnotation ? formatTime(at) : null,
          earlierToken: before.request?.token ?? null,
          generation,
          earlierResult: resultMarkOf(before),
        },
      };
    },
  });
}

export const resume = write({
  name: 'resume',
  input: targetInput.extend({ isException: z.boolean().nullish() }),
  complaints: { target: BAD_TARGET, isException: 'isException must be true or false.' },
  run: (viewer, { target, isException }) => endSuspension(viewer, target, isException === true),
});
