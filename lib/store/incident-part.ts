// A part of an incident is the set of its findings (members) that concern one tenant, owner or webhook. A
// part's times, state and acknowledgement come from its own findings only, so other parts do not affect them.
import { groupBy } from '@/lib/model/group-by';
import { MINUTE } from '@/lib/text/time';
import {
  currentMembers,
  namespaceOf,
  INCIDENT_OUTCOMES,
  type Incident,
  type LogEntry,
  type Member,
  type IncidentOutcome,
  type Period,
} from './incident';

/** How long a fault has to stay away before its end is recorded. */
const RECOVERY_CONFIRMATION_TIME = 5 * MINUTE;

/**
 * How long an outcome must last before it is recorded. Closing or accepting is a person's decision, so it
 * takes effect immediately.
 */
export function confirmationTimeOf(outcome: IncidentOutcome): number {
  return outcome === 'closed' || outcome === 'accepted' ? 0 : RECOVERY_CONFIRMATION_TIME;
}

export type Part = {
  startedAt: number;
  openedAt: number;
  resolvedAt: number | null;
  outcome: IncidentOutcome | null;
  /** The periods during which the part was open, oldest first. */
  periods: Period[];
};

/** A group of overlapping periods, with the latest end of each member in the group. */
type Overlap = { openedAt: number; confirmedAt: number; ends: Map<Member, Period['end']> };

function combineEnds(ends: Period['end'][]): Period['end'] {
  const known = ends.filter((end) => end !== null);
  const outcome = INCIDENT_OUTCOMES.find((each) => known.some((end) => end.outcome === each));
  if (!outcome || known.length < ends.length) return null;
  return { at: known.reduce((last, { at }) => Math.max(last, at), 0), outcome };
}

/** The periods in which at least one of the members was open. */
function mergePeriods(members: readonly Member[]): Period[] {
  const inOrder = members
    .flatMap((member) => member.periods.map((period) => ({ member, ...period })))
    .sort((a, b) => a.openedAt - b.openedAt);
  const overlaps: Overlap[] = [];
  for (const { member, openedAt, end } of inOrder) {
    let last = overlaps.at(-1);
    if (!last || (openedAt >= last.confirmedAt && openedAt > last.openedAt)) {
      last = { openedAt, confirmedAt: 0, ends: new Map() };
      overlaps.push(last);
    }
    const confirmedAt = end ? end.at + confirmationTimeOf(end.outcome) : Infinity;
    last.confirmedAt = Math.max(last.confirmedAt, confirmedAt);
    last.ends.set(member, end);
  }
  return overlaps.map(({ openedAt, ends }) => ({ openedAt, end: combineEnds([...ends.values()]) }));
}

export function computeIncidentPart(incident: Incident, members: readonly Member[]): Part {
  const periods = mergePeriods(members);
  const openedAt = periods[0]?.openedAt ?? incident.openedAt;
  const end = periods.at(-1)?.end;
  return {
    startedAt: members.reduce((first, { startedAt }) => Math.min(first, startedAt), openedAt),
    openedAt,
    resolvedAt: end?.at ?? null,
    outcome: end?.outcome ?? null,
    periods,
  };
}

function lastReopeningOf(members: readonly Member[]): number {
  return mergePeriods(members).slice(1).at(-1)?.openedAt ?? 0;
}

export function covers({ namespaces }: LogEntry, namespace: string | null): boolean {
  return namespaces?.includes(namespace) ?? true;
}

/**
 * Returns the current acknowledgement, or null, for each namespace of the given members. An acknowledgement
 * expires when the findings that it covers reopen.
 */
export function findAcknowledgements(
  incident: Incident,
  members: readonly Member[],
  log: readonly LogEntry[],
): Map<string | null, LogEntry | null> {
  const entries = log.filter(({ type }) => type === 'acknowledged');
  const wholeSince = entries.length > 0 ? lastReopeningOf(incident.members) : 0;
  const byNamespace = groupBy(members, namespaceOf);
  return new Map(
    [...new Set(currentMembers(members).map(namespaceOf))].map((namespace) => {
      const isInForce = (entry: LogEntry): boolean =>
        covers(entry, namespace) &&
        entry.at >=
          (entry.namespaces ? lastReopeningOf(byNamespace.get(namespace) ?? []) : wholeSince);
      return [namespace, entries.findLast(isInForce) ?? null];
    }),
  );
}

/** The label of each outcome on pages and in chat, and a sentence that explains it. */
export const INCIDENT_OUTCOME_TEXT: Record<
  IncidentOutcome,
  { label: string; explanation: string }
> = {
  recovered: { label: 'Resolved', explanation: '' },
  accepted: {
    label: 'Accepted',
    explanation:
      'Someone marked a finding in this incident as accepted, using an annotation. The fault has not been fixed.',
  },
  deleted: {
    label: 'Deleted',
    explanation: 'An affected object was deleted before Tagtrail saw it recover.',
  },
  superseded: {
    label: 'Superseded',
    explanation: 'The cause of the fault changed, so another incident now tracks the fault.',
  },
  closed: {
    label: 'Closed by hand',
    explanation: 'A person closed this incident. Tagtrail did not see a recovery.',
  },
};
