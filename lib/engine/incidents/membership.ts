// Which incident a finding belongs to, and what the incident keeps of the finding.
import type { Context } from '@/lib/analysis/context';
import { placementsOf } from '@/lib/analysis/fleet/placements';
import type { FindingHead } from '@/lib/model/finding';
import { groupBy } from '@/lib/model/group-by';
import { keyOf } from '@/lib/model/objects';
import type { RichFinding } from '@/lib/model/rich-finding';
import { subjectIn, type Snapshot } from '@/lib/model/snapshot';
import { separateRootCause } from '@/lib/rules/common/root-causes';
import { findAppsAffectedBy, findAppsBlockedBy } from '@/lib/rules/impact';
import { ruleOf } from '@/lib/rules/registry';
import type { IncidentTraits, RootCause } from '@/lib/rules/rule';
import type { IncidentAudience, Incident, Member } from '@/lib/store/incident';
import { recordAffected } from './recovery';
import { listReadableInputs } from './visibility';

export function incidentTraitsOf(finding: FindingHead): IncidentTraits | undefined {
  return ruleOf(finding)?.incident ?? undefined;
}

/** Null for a finding that opens no incident, and is not explained by one that does. */
export function findIncidentCause(
  snapshot: Snapshot,
  finding: FindingHead,
  explainedBy: FindingHead | undefined,
): RootCause | null {
  const root = explainedBy ?? finding;
  if (root.severity === 'info' || root.accepted || finding.accepted) return null;
  // Whatever is critical opens an incident, since that is its way to chat.
  return (
    incidentTraitsOf(root)?.rootCause(snapshot, root) ??
    (root.severity === 'critical' ? separateRootCause(snapshot, root) : null)
  );
}

/** Whether a finding stays in its open incident, whatever its root cause is now. */
export function staysInIncident(
  incident: Incident,
  before: FindingHead,
  cause: RootCause,
  finding: FindingHead,
): boolean {
  if (incident.cause === cause.key || incidentTraitsOf(finding)?.keepsIncident) return true;
  // One outage can show as a timeout, then a refusal, then an error page. So a new cause moves the finding only if the
  // finding is or was critical, or the cause is a stopped controller.
  return (
    !cause.controller?.isStopped &&
    ![before, finding].some(({ severity }) => severity === 'critical')
  );
}

function findAudiences(context: Context, finding: FindingHead): IncidentAudience[] {
  const object = subjectIn(context.snapshot, finding.object);
  const [apps, heldUp] = [
    findAppsAffectedBy(context, finding),
    new Set(findAppsBlockedBy(context, finding)),
  ];
  const parts = (apps.length > 0 ? apps : [null]).flatMap((app) =>
    placementsOf(context, object, app ? [app] : []).map((placement) => ({ placement, app })),
  );
  return [...groupBy(parts, ({ placement }) => JSON.stringify(placement)).values()].flatMap(
    (alike) =>
      alike[0]
        ? [
            {
              ...alike[0].placement,
              apps: alike.flatMap(({ app }) => (app && heldUp.has(app) ? [keyOf(app)] : [])),
            },
          ]
        : [],
  );
}

/** Brings a member up to date with its reported finding. Returns whether the change has to be saved at once. */
export function refreshMember(context: Context, member: Member, finding: RichFinding): boolean {
  const { finding: before, shares, workloads } = member;
  if (shares.length === 0 || before.owner !== finding.owner)
    member.shares = findAudiences(context, finding);
  member.finding = finding;
  member.sight = [...new Set([...member.sight, ...listReadableInputs(context, finding)])];
  recordAffected(context, member);
  return (
    before.severity !== finding.severity ||
    before.cause !== finding.cause ||
    before.owner !== finding.owner ||
    shares.length !== member.shares.length ||
    workloads?.length !== member.workloads?.length
  );
}
