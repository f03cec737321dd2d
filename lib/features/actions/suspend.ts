import { z } from 'zod';
import { findGitDeclaration } from '@/lib/analysis/fleet/git-conflict';
import { done, rejected, type ActionResult } from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { write } from '@/lib/features/operation';
import { nameFreezes, type Holds } from '@/lib/model/holds';
import { redact } from '@/lib/text/redact';
import { formatTime } from '@/lib/text/time';
import { changeHolds } from './change-holds';
import { refusalOf } from './eligibility';
import { BAD_UNTIL, isValidEnd, untilInput } from './end-time';
import { LONGEST_REASON } from './limits';
import { BAD_TARGET, perform, targetInput, type Target } from './perform';

function describeHolds({ suspension, freezes }: Holds): string {
  if (!suspension) return `Suspended again, as part of ${nameFreezes(freezes)}.`;
  const own = suspension.until ? `Suspended until ${formatTime(suspension.until)}.` : 'Suspended.';
  return freezes.length > 0 ? `${own} It is also held by ${nameFreezes(freezes)}.` : own;
}

function startSuspension(
  viewer: Viewer,
  target: Target,
  reason: string | null,
  until: number | null,
): Promise<ActionResult> {
  return perform(viewer, target, {
    action: 'suspend',
    reason,
    refusal: ({ object }) => refusalOf(viewer.server.readOnly, object, 'suspend'),
    async send(writer, placed, { actor, at }) {
      const { before, holds } = await changeHolds(writer, placed, at, (wanted, current) => {
        // With no end time, suspending an exception only returns it to the freeze, so that it thaws with the others.
        const onlyRejoins =
          until === null && !current.suspended && wanted.freezes.some(({ exception }) => exception);
        const own = { reason, by: actor, at, isStartEstimated: false, until };
        return {
          suspension: onlyRejoins ? null : own,
          freezes: wanted.freezes.map((hold) => ({ ...hold, exception: null })),
        };
      });
      const isContested = findGitDeclaration(placed.cluster.snapshot, before)?.suspended === false;
      return done(isContested ? 'Suspended, until Git undoes it.' : describeHolds(holds));
    },
  });
}

export const suspend = write({
  name: 'suspend',
  input: targetInput.extend({
    reason: z
      .string()
      .trim()
      .max(LONGEST_REASON)
      .nullish()
      .transform((text) => (text ? redact(text) : null)),
    until: untilInput.nullish(),
  }),
  complaints: {
    target: BAD_TARGET,
    reason: `The reason must be text of at most ${LONGEST_REASON} characters.`,
    until: BAD_UNTIL,
  },
  run: async (viewer, { target, reason, until = null }) =>
    until === null || isValidEnd(viewer, until)
      ? startSuspension(viewer, target, reason, until)
      : rejected(BAD_UNTIL),
});
