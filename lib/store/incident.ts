// What is stored of an incident. Changing it takes a migration.
import type { Severity } from '@/lib/model/finding';
import type { Ref } from '@/lib/model/identity';
import type { Kind } from '@/lib/model/kinds';
import type { Placement } from '@/lib/model/organisation';
import type { RichFinding } from '@/lib/model/rich-finding';
import type { Workload } from '@/lib/model/workloads';
import { worstFirst } from '@/lib/rules/evaluate';

/** Whom a finding concerns, with the apps that it holds up for them. */
export type IncidentAudience = Placement & { apps: string[] };

/** The last message to a chat webhook. `covered` has the ids of critical findings that need no further message. */
export type Notification = { isOpen: boolean; severity: Severity; at: number; covered: string[] };

/** How a fault can end. When a part's findings end in different ways, the first of these describes the part. */
export const INCIDENT_OUTCOMES = [
  'closed',
  'accepted',
  'superseded',
  'deleted',
  'recovered',
] as const;
export type IncidentOutcome = (typeof INCIDENT_OUTCOMES)[number];

/** A time during which a finding kept its incident open. */
export type Period = { openedAt: number; end: { at: number; outcome: IncidentOutcome } | null };

/** A workload that a stuck update was meant for, with the images that it had when the finding was last reported. */
export type AffectedWorkload = Pick<Workload, 'kind' | 'namespace' | 'name' | 'images'> & {
  type: Kind;
  wasFailing: boolean;
};

export type Member = {
  /** As it was last seen. */
  finding: RichFinding;
  isPresent: boolean;
  /** The inputs that were readable when it was last seen. It cannot count as cleared until they are readable again. */
  sight: string[];
  /** The policies that it holds up, by `keyOf`. */
  apps: string[];
  shares: IncidentAudience[];
  /** When this fault began, which may be before Tagtrail saw it. */
  startedAt: number;
  /** Oldest first. Only the last period can be without an end. */
  periods: Period[];
  workloads?: AffectedWorkload[];
  /** The finding is about an object that did not exist, so the object's absence is not a deletion. */
  hasNoObject?: boolean;
  /** When its object was last seen suspended without having recovered. */
  suspendedAt?: number;
};

/** What a person did. Openings and recoveries are not stored here, because they differ for each part. */
export type LogEntry = {
  at: number;
  type: 'acknowledged' | 'note' | 'closed';
  actor: string;
  text: string;
  /** The action covers these namespaces, and is shown to whoever sees one of them. If absent, it covers the whole incident. */
  namespaces?: (string | null)[];
  /** The entry is shown only to someone who sees every one of these namespaces. */
  restrictedTo?: (string | null)[];
};

export type Incident = {
  id: string;
  cluster: string;
  /** Equal for findings with one root cause. */
  cause: string;
  /** The controller that is the root cause, which may be gone by now. */
  controller: (Ref & { isStopped: boolean }) | null;
  /** These three times describe the whole incident. `partOf` gives them for some of its members. */
  startedAt: number;
  openedAt: number;
  resolvedAt: number | null;
  /** By the webhook's id, which is empty for the default webhook. */
  notified: Record<string, Notification>;
  members: Member[];
  log: LogEntry[];
};

/** Null while the member keeps its incident open. */
export function endOf({ periods }: Member): Period['end'] {
  return periods.at(-1)?.end ?? null;
}

export function isOpen(member: Member): boolean {
  return endOf(member) === null;
}

export function withEnd(member: Member, end: Period['end']): Pick<Member, 'periods' | 'isPresent'> {
  const periods = member.periods.map((period) => ({ ...period, end: period.end ?? end }));
  return { periods, isPresent: false };
}

/** Null while any member is open. */
export function resolvedAtOf(members: readonly Member[]): number | null {
  if (members.some(isOpen)) return null;
  return members.reduce((last, member) => Math.max(last, endOf(member)?.at ?? 0), 0);
}

/** The members that describe an incident: the open ones, or all of them once it has ended. */
export function currentMembers<Each extends Member>(members: readonly Each[]): readonly Each[] {
  return members.some(isOpen) ? members.filter(isOpen) : members;
}

export function namespaceOf({ finding }: Member): string | null {
  return finding.object.namespace;
}

/** A finding with no known placement concerns its own owner and namespace. */
export function audiencesOf({
  shares,
  finding: { owner, object },
  apps,
}: Member): IncidentAudience[] {
  const from = object.namespace === null ? [] : [object.namespace];
  return shares.length > 0 ? shares : [{ owner: owner ?? null, environment: null, from, apps }];
}

/** Keeps the members that concern a wanted audience, each with only the apps of those audiences. */
export function filterMembersByAudience(
  members: readonly Member[],
  isWanted: (audience: IncidentAudience, member: Member) => boolean,
): Member[] {
  return members.flatMap((member) => {
    const wanted = audiencesOf(member).filter((audience) => isWanted(audience, member));
    const apps = [...new Set(wanted.flatMap((audience) => audience.apps))];
    return wanted.length > 0 ? [{ ...member, apps }] : [];
  });
}

/** Findings that are still reported come first, then those that have yet to recover, each with the worst first. */
export function rankMembers<Each extends Member>(members: readonly Each[]): Each[] {
  return members.toSorted(
    (a, b) =>
      Number(b.isPresent) - Number(a.isPresent) ||
      Number(isOpen(b)) - Number(isOpen(a)) ||
      worstFirst(a.finding, b.finding),
  );
}

export function appsOf(members: readonly Member[]): string[] {
  return [...new Set(currentMembers(members).flatMap(({ apps }) => apps))].sort();
}

/** `members` are ranked, and there is at least one. */
export function titleOf(members: readonly Member[]): string {
  const [lead, ...rest] = currentMembers(members).map(({ finding }) => finding);
  if (!lead) return '';
  const { kind, namespace, name } = lead.object;
  if (kind === 'Deployment') return `${lead.title}: ${name}`;
  const alike = rest.filter(({ code }) => code === lead.code).length;
  return `${lead.title}: ${namespace}/${name}${alike > 0 ? ` and ${alike} more` : ''}`;
}
