import type { Phase } from '@/lib/engine/incidents/tracker';
import type { FindingHead } from '@/lib/model/finding';
import { refOfKey } from '@/lib/model/objects';
import type { Focus } from '@/lib/model/organisation';
import { ranked, type Incident, type Member } from '@/lib/store/incident';
import type { IncidentQuery } from '@/lib/store/incident-store';
import type { Place } from '@/lib/store/places';
import type { Paged } from '@/lib/store/statements';
import type { Scope, ScopeOf } from './scope';
import type { Services } from './services';

export type VisibleIncident = Omit<Incident, 'cause' | 'told' | 'toldOthers' | 'members'> & {
  /** The members that the caller may see, in `ranked` order. */
  members: [Member, ...Member[]];
  /** It also has members that the caller may not see. */
  isPartlyHidden: boolean;
  phase: Phase;
};

export type IncidentView = {
  get(id: string): VisibleIncident | null;
  /** Their ids: the open ones first, then the newest. With no `clusters`, of every cluster. */
  page(
    query: Omit<IncidentQuery, 'places' | 'skipped' | 'only'> & { clusters?: readonly string[] },
  ): Paged<string>;
  /** The clusters that have had incidents, watched or not. */
  clusters(): string[];
  /** Open incidents on watched clusters. */
  countOpen(cluster?: string): number;
  /** The id of the open incident that a finding is part of. */
  holding(finding: FindingHead): string | null;
};

/** Prefers the tracker's in-memory copy, since the stored one lags behind it. */
export function incidentById({ clusters, store }: Services, id: string): Incident | null {
  return (
    clusters.flatMap(({ incidents }) => incidents.recent).find((each) => each.id === id) ??
    store.incidents.get(id)
  );
}

/** An open incident is `blind` if its cluster is no longer watched, or has yet to answer. */
function phaseOf({ clusters }: Services, incident: Incident): Phase {
  if (incident.resolvedAt !== null) return 'resolved';
  const monitor = clusters.find(({ name, isReady }) => isReady && name === incident.cluster);
  return monitor?.incidents.phaseOf(incident) ?? 'blind';
}

function visibleIncident(
  services: Services,
  incident: Incident,
  scope: Scope,
): VisibleIncident | null {
  const { id, cluster, controller, startedAt, openedAt, resolvedAt, acknowledged } = incident;
  const members = incident.members.flatMap((member) => {
    const finding = scope.finding(member.finding);
    return finding
      ? [
          {
            ...member,
            finding,
            shares: undefined,
            apps: member.apps.filter((key) => scope.sees(refOfKey(key))),
          },
        ]
      : [];
  });
  const [lead, ...others] = ranked(members);
  if (!lead) return null;
  return {
    id,
    cluster,
    startedAt,
    openedAt,
    resolvedAt,
    acknowledged,
    controller: controller && scope.sees(controller) ? controller : null,
    members: [lead, ...others],
    log: incident.log.filter(({ namespaces = [] }) =>
      namespaces.every((namespace) => scope.sees({ namespace })),
    ),
    isPartlyHidden: members.length < incident.members.length,
    phase: phaseOf(services, incident),
  };
}

/** `idsInFocus` gives undefined when all are. */
export function incidentViewOf(
  services: Services,
  scopeOf: ScopeOf,
  filter: Focus | (() => string[] | undefined),
): IncidentView {
  const idsInFocus = typeof filter === 'function' ? filter : () => undefined;
  const tracked = (): Incident[] => services.clusters.flatMap(({ incidents }) => incidents.recent);
  const open = (cluster?: string): Incident[] =>
    tracked().filter(
      (each) => each.resolvedAt === null && (cluster ?? each.cluster) === each.cluster,
    );
  const places = (): Place[] =>
    services.store.incidents.places().filter((place) => scopeOf(place.cluster).sees(place));
  return {
    get(id) {
      const incident = incidentById(services, id);
      return incident && visibleIncident(services, incident, scopeOf(incident.cluster));
    },
    page({ clusters = [], state, limit, offset }) {
      const isWanted = ({ cluster }: { cluster: string }): boolean =>
        clusters.length === 0 || clusters.includes(cluster);
      // Those that the disk has refused come first, from memory.
      const unsaved = services.clusters.flatMap(({ incidents }) => [...incidents.unsaved]);
      const first = unsaved
        .filter(
          (each) => isWanted(each) && (!state || (each.resolvedAt === null) === (state === 'open')),
        )
        .filter(({ cluster, members }) =>
          members.some(({ finding }) => scopeOf(cluster).sees(finding.object)),
        )
        .map(({ id }) => id);
      const shown = first.slice(offset, offset + limit);
      const { items, total } = services.store.incidents.page({
        places: places().filter(isWanted),
        state,
        only: idsInFocus(),
        skipped: unsaved.map(({ id }) => id),
        limit: limit - shown.length,
        offset: Math.max(offset - first.length, 0),
      });
      return { items: [...shown, ...items], total: first.length + total };
    },
    clusters: () => [...new Set(places().map(({ cluster }) => cluster))],
    countOpen(cluster) {
      const only = idsInFocus();
      return open(cluster).filter(
        (each) =>
          (!only || only.includes(each.id)) &&
          each.members.some(({ finding }) => scopeOf(each.cluster).sees(finding.object)),
      ).length;
    },
    holding: ({ id, object }) =>
      open(object.cluster).findLast(({ members }) =>
        members.some(({ finding }) => finding.id === id),
      )?.id ?? null,
  };
}
