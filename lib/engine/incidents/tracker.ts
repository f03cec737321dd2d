// Opens, grows, resolves and reopens one cluster's incidents.
import { randomBytes } from 'node:crypto';
import type { Context } from '@/lib/analysis/context';
import type { EngineStore } from '@/lib/engine/engine-store';
import type { FindingHead } from '@/lib/model/finding';
import { groupBy } from '@/lib/model/group-by';
import { keyOf } from '@/lib/model/objects';
import type { RichFinding } from '@/lib/model/rich-finding';
import { perRun } from '@/lib/model/tracking/cached';
import { inRun } from '@/lib/model/tracking/reads';
import { stoppedControllerCause } from '@/lib/rules/common/root-causes';
import { findAppsBlockedBy } from '@/lib/rules/impact';
import { traitsOf } from '@/lib/rules/registry';
import type { RootCause } from '@/lib/rules/rule';
import {
  endOf,
  isOpen,
  namespaceOf,
  resolvedAtOf,
  type Incident,
  type Member,
} from '@/lib/store/incident';
import { confirmationTimeOf } from '@/lib/store/incident-part';
import { DAY, MINUTE, SECOND } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import {
  MemberEndTracker,
  phaseOf,
  type Phase,
  type MemberObservation,
  type MemberState,
} from './endings';
import { incidentTraitsOf, refreshMember, findIncidentCause, staysInIncident } from './membership';
import { isStale } from './visibility';

/** Counted from the time at which the fault went away. */
const REOPENS_WITHIN = confirmationTimeOf('recovered') + 30 * MINUTE;
/** After a start, how long a fault that markers could explain waits for them. */
const MARKER_WAIT = 3 * MINUTE;
/** An incident that stays open and has more `members` than this drops findings that ended this long ago. */
const COMPACTION_THRESHOLD = { members: 1000, age: DAY };
/** One fault can reach thousands of objects over many seconds. Chat waits for a pause this long, up to a limit. */
const GROWTH = { pause: 5 * SECOND, limit: MINUTE };
const EVIDENCE_SAVED_EVERY = 5 * MINUTE;

type ContextWithFindings = Context & { findings: RichFinding[] };

const membersOf = perRun(
  (_: Context, { members }: Incident) => new Map(members.map((each) => [each.finding.id, each])),
);

export class IncidentTracker {
  /** The open incidents, and those that may yet reopen. Newest last. */
  readonly recent: Incident[];
  /** Why the last save failed, until one succeeds. */
  error: string | null = null;
  /** Empty between two calls of `track`, unless the disk refuses them. */
  readonly unsaved = new Set<Incident>();
  private readonly endTracker = new MemberEndTracker();
  private readonly grewAt = new WeakMap<Incident, number>();
  private savedAt = 0;
  private startedAt: number | null = null;

  constructor(
    private readonly store: EngineStore['incidents'],
    private readonly cluster: string,
  ) {
    this.recent = store.recent(cluster, REOPENS_WITHIN);
  }

  phaseOf({ members }: Incident): Phase {
    return phaseOf(members.filter(isOpen).map((member) => this.memberStateOf(member)));
  }

  memberStateOf(member: Member): MemberState {
    return this.endTracker.stateOf(member);
  }

  /** Whether findings are still joining a new incident, so that a count of them would soon be wrong. */
  isGrowing(incident: Incident, now: number): boolean {
    return (
      now - (this.grewAt.get(incident) ?? 0) < GROWTH.pause &&
      now - incident.openedAt < GROWTH.limit
    );
  }

  /** Returns whether an incident changed in a way that pages display. */
  track(context: ContextWithFindings): boolean {
    // As one run, so that thousands of findings share what is worked out for their rule.
    return inRun(() => this.update(context));
  }

  private update(context: ContextWithFindings): boolean {
    const { now } = context.snapshot;
    this.startedAt ??= now;
    this.forgetOld(now);
    const observe = this.assignFindings(context);
    let hasChanged = false;
    for (const incident of this.recent.filter(({ resolvedAt }) => resolvedAt === null)) {
      for (const member of incident.members.filter(isOpen)) {
        const change = this.endTracker.update(context, member, observe(member));
        if (change === 'save') this.unsaved.add(incident);
        hasChanged ||= change !== null;
      }
      incident.resolvedAt = resolvedAtOf(incident.members);
      this.compact(incident, now);
    }
    hasChanged ||= this.unsaved.size > 0;
    this.save(now);
    return hasChanged;
  }

  /** Objects can come and go behind a lasting fault for ever. Each namespace and owner keeps its first finding. */
  private compact(incident: Incident, now: number): void {
    const { members } = incident;
    if (members.length <= COMPACTION_THRESHOLD.members) return;
    const parts = groupBy(members, (each) => `${namespaceOf(each)} ${each.finding.owner}`);
    const firsts = new Set([...parts.values()].map(([first]) => first));
    incident.members = members.filter(
      (each) => firsts.has(each) || now - (endOf(each)?.at ?? now) < COMPACTION_THRESHOLD.age,
    );
    if (incident.members.length < members.length) this.unsaved.add(incident);
  }

  private forgetOld(now: number): void {
    const kept = this.recent.filter(
      (each) => this.unsaved.has(each) || now - (each.resolvedAt ?? now) <= REOPENS_WITHIN,
    );
    this.recent.splice(0, Infinity, ...kept);
  }

  /** Puts each fault in its incident, and returns what the findings say about each member. */
  private assignFindings(context: ContextWithFindings): (member: Member) => MemberObservation {
    // A large cluster has thousands of tips, and none of them is a fault or explains one.
    const findings = context.findings.filter((each) => each.causedBy || !traitsOf(each).isAdvice);
    const byId = new Map(findings.map((finding) => [finding.id, finding]));
    const known = new Map(
      this.recent
        .filter(({ resolvedAt }) => resolvedAt === null)
        .flatMap((incident) =>
          incident.members.filter(isOpen).map((member) => ({ incident, member })),
        )
        // Of the incidents that a finding has moved through, the one that holds it now counts.
        .sort((a, b) => Number(a.member.isPresent) - Number(b.member.isPresent))
        .map((each) => [each.member.finding.id, each]),
    );
    const isStarting = context.snapshot.now - (this.startedAt ?? 0) < MARKER_WAIT;
    const isHeldBack = (finding: FindingHead): boolean =>
      Boolean(
        finding.muted ||
        (isStarting && incidentTraitsOf(finding)?.awaitsMarkers?.(context, finding)),
      );
    const activity = new Map<Member, MemberObservation>();
    const admitted = new Set<string>();
    for (const finding of findings.filter((each) => !isStale(context, each))) {
      const earlier = known.get(finding.id);
      const root = byId.get(finding.causedBy ?? '');
      const cause = findIncidentCause(context.snapshot, finding, root);

      // Accepting one cause of a finding says nothing about the cause that opened the incident.
      if (!cause && earlier?.member.finding.cause === finding.cause) {
        if (finding.accepted ?? root?.accepted) {
          earlier.member.finding = finding;
          activity.set(earlier.member, 'accepted');
        } else if (incidentTraitsOf(finding)?.returnsAsInfo)
          activity.set(earlier.member, 'reported');
      }
      if (!cause || (!earlier && isHeldBack(finding))) continue;

      const incident =
        earlier && staysInIncident(earlier.incident, earlier.member.finding, cause, finding)
          ? earlier.incident
          : (this.findStoppedControllerIncident(finding) ??
            this.findOrOpenIncident(cause, context.snapshot.now));
      const member =
        incident === earlier?.incident
          ? earlier.member
          : this.addMember(context, incident, finding);
      if (refreshMember(context, member, finding)) this.unsaved.add(incident);
      activity.set(member, 'reported');
      admitted.add(finding.id);
    }
    return (member) =>
      activity.get(member) ?? (admitted.has(member.finding.id) ? 'superseded' : null);
  }

  private findStoppedControllerIncident(finding: FindingHead): Incident | undefined {
    if (!incidentTraitsOf(finding)?.joinsStoppedController) return undefined;
    const { key } = stoppedControllerCause(finding.object);
    return this.recent.find((each) => each.resolvedAt === null && each.cause === key);
  }

  private findOrOpenIncident({ key, controller }: RootCause, now: number): Incident {
    const found = this.recent.findLast((each) => each.cause === key);
    if (found) return found;
    const incident: Incident = {
      id: randomBytes(5).toString('hex'),
      cluster: this.cluster,
      cause: key,
      controller: controller ?? null,
      startedAt: now,
      openedAt: now,
      resolvedAt: null,
      notified: {},
      members: [],
      log: [],
    };
    this.recent.push(incident);
    return incident;
  }

  /** Adds a finding to an incident, or reopens the member that it was. */
  private addMember(context: Context, incident: Incident, finding: RichFinding): Member {
    const { now } = context.snapshot;
    const members = membersOf(context, incident);
    const startedAt = finding.since ? Math.min(Date.parse(finding.since), now) : now;
    const member = members.get(finding.id) ?? {
      finding,
      isPresent: true,
      sight: [],
      apps: [],
      shares: [],
      startedAt,
      periods: [],
    };
    if (!members.has(finding.id)) {
      incident.members.push(member);
      members.set(finding.id, member);
      this.grewAt.set(incident, now);
    }
    if (member.periods.length === 0 || !isOpen(member)) {
      member.periods = [...member.periods, { openedAt: now, end: null }];
      member.apps = findAppsBlockedBy(context, finding).map(keyOf);
      member.shares = [];
      member.workloads = undefined;
    }
    incident.startedAt = Math.min(incident.startedAt, member.startedAt);
    incident.resolvedAt = null;
    this.unsaved.add(incident);
    return member;
  }

  private save(now: number): void {
    if (Math.abs(now - this.savedAt) >= EVIDENCE_SAVED_EVERY) {
      this.savedAt = now;
      for (const incident of this.recent)
        if (incident.resolvedAt === null) this.unsaved.add(incident);
    }
    try {
      for (const incident of this.unsaved) {
        this.store.put(incident);
        this.unsaved.delete(incident);
      }
      this.error = null;
    } catch (error) {
      this.error = messageOf(error);
    }
  }
}
