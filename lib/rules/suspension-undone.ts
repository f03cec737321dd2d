import type { Context } from '@/lib/analysis/context';
import { findGitDeclaration } from '@/lib/analysis/fleet/git-conflict';
import { ALL_FLUX_KINDS } from '@/lib/model/kinds';
import { dataOf, nameOf } from '@/lib/model/mentions';
import type { FluxObject } from '@/lib/model/objects';
import { hasPassed } from '@/lib/model/snapshot';
import { say } from '@/lib/text/spans';
import { DAY } from '@/lib/text/time';
import { suspensionEvidence } from './common/hold-evidence';
import { forKinds, type Rule, type Verdict } from './rule';

/** How long the warning stays for an undone suspension that had no end time. */
const WARNING_DURATION = DAY;

const CAUSES = ['next-apply', 'applied'] as const;
type Cause = (typeof CAUSES)[number];

function check({ snapshot }: Context, object: FluxObject): Verdict<Cause> | null {
  const { suspended, undoneSuspension: undone } = object;
  if (object.deleting || (!suspended && !undone)) return null;
  if (undone && hasPassed(snapshot, undone.until ?? (undone.at ?? 0) + WARNING_DURATION))
    return null;
  const git = findGitDeclaration(snapshot, object);
  if (!git || git.suspended) return null;

  const [setting, appliedBy] = [dataOf(object, git.setting), dataOf(object, git.appliedBy)];
  const suspension = undone ?? object.suspension;
  const remove = say`Delete ${setting} from the object's manifest in Git. Flux will then stop overwriting the setting.`;
  return {
    cause: suspended ? 'next-apply' : 'applied',
    severity: 'warning',
    title: suspended ? 'Git will undo this suspension' : 'Git has undone this suspension',
    summary: suspended
      ? say`${nameOf(object)} is suspended, but Git declares ${setting}. It will run again when ${appliedBy} is next applied.`
      : say`${nameOf(object)} is running again, because Git declares ${setting} and ${appliedBy} has applied that setting.`,
    since: null,
    evidence: suspension ? suspensionEvidence(object, suspension) : [],
    fix: {
      text: suspended
        ? remove
        : say`${remove} When that commit has been applied, suspend the object again.`,
    },
  };
}

export const suspensionUndone: Rule<Cause> = {
  code: 'suspension-undone',
  causes: CAUSES,
  needs: ['ImageUpdateAutomation'],
  evaluatesManifests: false,
  label: 'Git resumes it',
  byCause: { applied: { label: 'Resumed by Git' } },
  blocksApps: false,
  incident: null,
  checks: forKinds(ALL_FLUX_KINDS, check),
};
