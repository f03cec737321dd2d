import {
  findRecoveryBlocker,
  phaseOf,
  type Phase,
  type MemberState,
} from '@/lib/engine/incidents/endings';
import type { RecoveryBlocker } from '@/lib/engine/incidents/recovery';
import type { FindingHead } from '@/lib/model/finding';
import { refOfKey } from '@/lib/model/objects';
import { matchesFilter, isFiltering, NO_FILTER, type FleetFilter } from '@/lib/model/organisation';
import {
  isOpen,
  filterMembersByAudience,
  namespaceOf,
  rankMembers,
  type Incident,
  type LogEntry,
  type Member,
} from '@/lib/store/incident';
import { findAcknowledgements, computeIncidentPart, type Part } from '@/lib/store/incident-part';
import type { IncidentQuery } from '@/lib/store/incident-store';
import type { ClusterNamespace } from '@/lib/store/places';
import type { Paged } from '@/lib/store/statements';
import type { Scope, ScopeOf } from './scope';
import type { Services } from './services';

/** One finding in an incident. `standing` is its current state, or null once the finding has ended. */
export type VisibleMember = Member & { standing: MemberState | null };

/** An entry in an incident's log: the incident opened, reopened or ended, or a person acted on it. */
export type IncidentEvent = Pick<LogEntry, 'at' | 'text' | 'namespaces' | 'restrictedTo'> & {
  type: LogEntry['type'] | 'opened' | 'reopened' | NonNullable<Part['outcome']>;
  /** The person who acted, or null if Tagtrail recorded the event itself. */
  actor: string | null;
};

/** An incident as one caller sees it. No field depends on findings that are hidden from that caller. */
export type VisibleIncident = Pick<Incident, 'id' | 'cluster' | 'controller'> &
  Omit<Part, 'periods'> & {
    /** The visible findings, ordered by `rankMembers`. The first one is the incident's main finding. */
    members: [VisibleMember, ...VisibleMember[]];
    /** The incident's events, oldest first. */
    log: IncidentEvent[];
    /** The acknowledgement of each namespace that is still affected, or null if it has none. */
    acknowledgements: Map<string | null, LogEntry | null>;
    phase: Phase;
    blocker: RecoveryBlocker | null;
  };

/** Looks in the incident tracker's memory first, because the copy in the database can be out of date. */
export function incidentById({ clusters, store }: Services, id: string): Incident | null {
  return (
    clusters.flatMap(({ incidents }) => incidents.recent).find((each) => each.id === id) ??
    store.incidents.get(id)
  );
}

/**
 * Removes hidden details from one finding of an incident. Returns null if the whole finding is hidden or does
 * not match the filter.
 */
function filterMember(member: Member, scope: Scope, fleetFilter: FleetFilter): Member | null {
  const sees = (namespace: string | null): boolean => scope.sees({ namespace });
  if (!sees(namespaceOf(member))) return null;
  const [matching] = isFiltering(fleetFilter)
    ? filterMembersByAudience(
        [member],
        (each) => matchesFilter(fleetFilter, [each]) && each.from.every(sees),
      )
    : [member];
  const finding = matching && scope.finding(member.finding);
  if (!finding) return null;
  const apps = matching.apps.filter((key) => scope.sees(refOfKey(key)));
  return { ...member, finding, apps, shares: [], workloads: undefined };
}

function filterLog(log: readonly LogEntry[], members: readonly Member[], scope: Scope): LogEntry[] {
  const own = new Set(members.map(namespaceOf));
  return log.flatMap((entry) => {
    const namespaces = entry.namespaces?.filter((namespace) => own.has(namespace));
    const mayRead = (entry.restrictedTo ?? []).every((namespace) => scope.sees({ namespace }));
    return mayRead && namespaces?.length !== 0 ? [{ ...entry, namespaces }] : [];
  });
}

function listEvents({ periods }: Part, log: readonly LogEntry[]): IncidentEvent[] {
  const own = periods.flatMap(({ openedAt, end }, index) => {
    const opening = { at: openedAt, type: index === 0 ? 'opened' : 'reopened' } as const;
    const isLogged = log.some(({ type, at }) => type === 'closed' && at === end?.at);
    return end && !isLogged ? [opening, { at: end.at, type: end.outcome }] : [opening];
  });
  return [...own.map((each) => ({ ...each, actor: null, text: '' })), ...log].sort(
    (a, b) => a.at - b.at,
  );
}

function visibleIncident(
  { clusters }: Services,
  incident: Incident,
  scope: Scope,
  fleetFilter: FleetFilter,
): VisibleIncident | null {
  const { id, cluster, controller } = incident;
  const monitor = clusters.find(({ name, isReady }) => isReady && name === cluster);
  const members = incident.members.flatMap((member): VisibleMember[] => {
    const visible = filterMember(member, scope, fleetFilter);
    // An open finding's state is `blind` (unknown) if its cluster is no longer watched or has not responded
    // yet.
    const standing = isOpen(member) ? (monitor?.incidents.memberStateOf(member) ?? 'blind') : null;
    return visible ? [{ ...visible, standing }] : [];
  });
  const [lead, ...others] = rankMembers(members);
  if (!lead) return null;
  const part = computeIncidentPart(incident, members);
  const log = filterLog(incident.log, members, scope);
  const standings = members.flatMap(({ standing }) => standing ?? []);
  return {
    ...part,
    id,
    cluster,
    controller: controller && scope.sees(controller) ? controller : null,
    members: [lead, ...others],
    log: listEvents(part, log),
    acknowledgements: findAcknowledgements(incident, members, log),
    phase: phaseOf(standings),
    blocker: findRecoveryBlocker(standings),
  };
}

type IncidentPageQuery = Omit<IncidentQuery, 'places' | 'skipped' | 'fleetFilter'> & {
  /** If this is absent or empty, every cluster is included. */
  clusters?: readonly string[];
};

/** Incidents, each reduced to the findings that the caller may see. */
export class IncidentView {
  readonly #services: Services;
  readonly #scopeOf: ScopeOf;
  readonly #fleetFilter: FleetFilter;

  constructor(services: Services, scopeOf: ScopeOf, fleetFilter: FleetFilter) {
    this.#services = services;
    this.#scopeOf = scopeOf;
    this.#fleetFilter = fleetFilter;
  }

  /** Looks up an incident by its id, ignoring the owner and environment filter. */
  get(id: string): VisibleIncident | null {
    return this.#toVisible(incidentById(this.#services, id), NO_FILTER);
  }

  /** Returns one page of the incidents that match the filter: open incidents first, then the newest. */
  page({
    clusters = [],
    state,
    limit,
    offset,
    isWorstFirst,
  }: IncidentPageQuery): Paged<VisibleIncident> {
    const services = this.#services;
    const fleetFilter = this.#fleetFilter;
    const isWanted = ({ cluster }: { cluster: string }): boolean =>
      clusters.length === 0 || clusters.includes(cluster);
    // Incidents that could not be saved to the database are read from memory and listed first.
    const unsaved = services.clusters.flatMap(({ incidents }) => [...incidents.unsaved]);
    const first = unsaved
      .filter(isWanted)
      .flatMap((each) => this.#toVisible(each, fleetFilter) ?? [])
      .filter(({ resolvedAt }) => !state || (resolvedAt === null) === (state === 'open'));
    const shown = first.slice(offset, offset + limit);
    const { items, total } = services.store.incidents.page({
      places: this.#visiblePlaces().filter(isWanted),
      state,
      fleetFilter,
      isWorstFirst,
      skipped: unsaved.map(({ id }) => id),
      limit: limit - shown.length,
      offset: Math.max(offset - first.length, 0),
    });
    const stored = items.flatMap(
      (id) => this.#toVisible(incidentById(services, id), fleetFilter) ?? [],
    );
    return { items: [...shown, ...stored], total: first.length + total };
  }

  /** Lists the clusters that have had incidents, including clusters that are no longer watched. */
  clusters(): string[] {
    return [...new Set(this.#visiblePlaces().map(({ cluster }) => cluster))];
  }

  /** Counts the open incidents on the clusters that Tagtrail is watching. */
  countOpen(cluster?: string): number {
    return this.#listOpen(cluster).filter((incident) =>
      incident.members.some(
        (member) =>
          isOpen(member) &&
          filterMember(member, this.#scopeOf(incident.cluster), this.#fleetFilter),
      ),
    ).length;
  }

  /** Returns the id of the open incident that a finding belongs to. */
  findOpenIncidentId({ id, object }: FindingHead): string | null {
    const incident = this.#listOpen(object.cluster).findLast(({ members }) =>
      members.some((member) => member.finding.id === id && isOpen(member)),
    );
    return incident?.id ?? null;
  }

  #listOpen(cluster?: string): Incident[] {
    return this.#services.clusters
      .flatMap(({ incidents }) => incidents.recent)
      .filter((each) => each.resolvedAt === null && (cluster ?? each.cluster) === each.cluster);
  }

  #visiblePlaces(): ClusterNamespace[] {
    return this.#services.store.incidents
      .places()
      .filter((place) => this.#scopeOf(place.cluster).sees(place));
  }

  #toVisible(incident: Incident | null, fleetFilter: FleetFilter): VisibleIncident | null {
    return (
      incident &&
      visibleIncident(this.#services, incident, this.#scopeOf(incident.cluster), fleetFilter)
    );
  }
}
