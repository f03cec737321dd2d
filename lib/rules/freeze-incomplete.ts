import type { Context } from '@/lib/analysis/context';
import { findFreezesOfNeighbours, findWantedHolds } from '@/lib/analysis/fleet/freezes';
import { enforcedFreezes, type FreezeHold } from '@/lib/model/holds';
import { WRITER_KINDS } from '@/lib/model/kinds';
import { commandOn, dataOf, nameOf } from '@/lib/model/mentions';
import type { FluxObject } from '@/lib/model/objects';
import { hasPassed } from '@/lib/model/snapshot';
import { say, type Text } from '@/lib/text/spans';
import { MINUTE } from '@/lib/text/time';
import { freezeEvidence } from './common/hold-evidence';
import { forKinds, type Rule, type Verdict } from './rule';

/** The grace period for a new freeze, because suspending many automations takes a while. */
const TIME_TO_SUSPEND = MINUTE;

const CAUSES = ['not-suspended', 'not-covered', 'exception'] as const;
type Cause = (typeof CAUSES)[number];

function findGap(
  context: Context,
  writer: FluxObject,
): { cause: Cause; freeze: FreezeHold } | null {
  const wanted = findWantedHolds(context, writer);
  const [binding] = enforcedFreezes(wanted);
  if (binding) return { cause: 'not-suspended', freeze: binding };
  if (wanted.freezes[0]) return { cause: 'exception', freeze: wanted.freezes[0] };
  const [nearby] = findFreezesOfNeighbours(context, writer);
  return nearby ? { cause: 'not-covered', freeze: nearby } : null;
}

function check(context: Context, writer: FluxObject): Verdict<Cause> | null {
  const { snapshot } = context;
  const gap = writer.suspended || writer.deleting ? null : findGap(context, writer);
  if (!gap) return null;
  const { cause, freeze } = gap;
  const wasHeld = writer.freezes.length > 0;
  if (!wasHeld && !hasPassed(snapshot, freeze.since + TIME_TO_SUSPEND)) return null;

  const environment = dataOf(writer, freeze.environment);
  const consequence = say`New tags can reach ${environment} although it is frozen.`;
  const texts: Record<Cause, { summary: Text; fix: Text }> = {
    'not-suspended': {
      summary: say`${nameOf(writer)} should be suspended, but is running.`,
      fix: say`If Tagtrail is running and has permission to patch this object, it suspends the object within seconds. If this warning stays, look for the error in the audit log. You can also suspend the object yourself, and resume it after the freeze.`,
    },
    'not-covered': {
      summary: say`${nameOf(writer)} is running, because it is not part of the freeze.`,
      fix: say`Open Tagtrail's Holds page and press "Freeze the rest". Or suspend the object yourself, and resume it after the freeze.`,
    },
    exception: {
      summary: say`${nameOf(writer)} was resumed by ${dataOf(writer, freeze.exception?.by ?? '')}, as an exception to the freeze.`,
      fix: say`When the exception is no longer needed, press Suspend on the object's page. The object is then part of the freeze again, and is resumed when the freeze ends.`,
    },
  };
  return {
    cause,
    severity: 'warning',
    title:
      cause === 'exception' ? 'Resumed as an exception to a freeze' : 'Running during a freeze',
    summary: say`${texts[cause].summary} ${consequence}`,
    since: freeze.exception?.at ?? null,
    evidence: freezeEvidence(writer, freeze),
    fix: {
      text: texts[cause].fix,
      ...(cause !== 'exception' && { command: commandOn(snapshot, 'suspend', writer) }),
    },
  };
}

export const freezeIncomplete: Rule<Cause> = {
  code: 'freeze-incomplete',
  causes: CAUSES,
  needs: ['ImageUpdateAutomation'],
  evaluatesManifests: false,
  label: 'Not frozen',
  byCause: { exception: { label: 'Freeze exception' } },
  blocksApps: false,
  incident: null,
  checks: forKinds(WRITER_KINDS, check),
};
