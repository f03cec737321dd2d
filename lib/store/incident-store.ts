import { SEVERITIES } from '@/lib/model/finding';
import { isFiltering, NO_FILTER, type FleetFilter, type Placement } from '@/lib/model/organisation';
import { audiencesOf, isOpen, namespaceOf, type Incident } from './incident';
import { isAmongPlaces, placesParameter, type ClusterNamespace } from './places';
import { buildIncidentFacts, type RollupStore } from './rollup-store';
import type { Paged, Paging, Prepare, Steps } from './statements';

/**
 * The query considers only the findings of an incident that are in `places` and match the owner and
 * environment filter. `state` applies to those findings. `skipped` lists incident ids to exclude.
 */
export type IncidentQuery = Paging & {
  places: readonly ClusterNamespace[];
  fleetFilter?: FleetFilter;
  state?: 'open' | 'resolved';
  skipped?: string[];
  isWorstFirst?: boolean;
};

// `open_rank` is the finding's index in SEVERITIES, or null once the finding has ended. An owner or
// environment matches the filter only if the caller may see the namespaces that it was read from.
const MATCHING = `SELECT incidents.id, incidents.rowid AS serial, min(part.opened_at) AS opened_at, min(open_rank) AS open_rank
  FROM incidents INDEXED BY incidents_by_cluster CROSS JOIN incident_parts AS part ON part.incident = incidents.id
  WHERE (:state IS NOT 'open' OR resolved_at IS NULL)
    AND ${isAmongPlaces('part.namespace')}
    AND incidents.id NOT IN (SELECT value FROM json_each(:skipped))
    AND (:owners = '[]' OR owner IN (SELECT value FROM json_each(:owners)))
    AND (:environments = '[]' OR environment IN (SELECT value FROM json_each(:environments)))
    AND NOT (:isFiltered AND EXISTS (SELECT 1 FROM json_each(read_from) AS source WHERE NOT ${isAmongPlaces('source.value')}))
  GROUP BY incidents.cluster, resolved_at, incidents.id
  HAVING :state IS NULL OR (min(open_rank) IS NOT NULL) = (:state = 'open')`;

/**
 * Open incidents come first, sorted by severity if `isWorstFirst`. Within that order, the newest come first.
 */
const ORDER = `ORDER BY open_rank IS NULL, iif(:isWorstFirst, open_rank, 0), opened_at DESC, serial`;

type PartRow = Placement & { namespace: string | null; openedAt: number; openRank: number | null };

function buildPartRows({ members }: Incident): PartRow[] {
  return members.flatMap((member) =>
    audiencesOf(member).map(({ owner, environment, from }) => ({
      namespace: namespaceOf(member),
      owner,
      environment,
      from,
      openedAt: Math.round(member.periods[0]?.openedAt ?? 0),
      openRank: isOpen(member) ? SEVERITIES.indexOf(member.finding.severity) : null,
    })),
  );
}

export type Mute = {
  cluster: string;
  finding: string;
  until: number;
  reason: string;
  actor: string;
};

/** Adds the namespaces to `known`. Returns the original array if it already contains all of them. */
function withPlaces(
  known: readonly ClusterNamespace[],
  cluster: string,
  namespaces: (string | null)[],
): readonly ClusterNamespace[] {
  const added = new Set(namespaces);
  for (const place of known) if (place.cluster === cluster) added.delete(place.namespace);
  return added.size === 0
    ? known
    : [...known, ...[...added].map((namespace) => ({ cluster, namespace }))];
}

export class IncidentStore {
  /** The cached result of `places()`. Set it to null after changing incident rows outside this class. */
  knownPlaces: readonly ClusterNamespace[] | null = null;

  constructor(
    private readonly sql: Prepare,
    private readonly rollups: RollupStore,
  ) {}

  put(incident: Incident): void {
    const { id, cluster, openedAt, resolvedAt } = incident;
    const parts = buildPartRows(incident);
    // Update instead of replacing, to keep the rowid. The rowid orders incidents that opened at the same
    // time.
    this.sql(
      `INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
        resolved_at = excluded.resolved_at, has_notes = excluded.has_notes,
        namespaces = excluded.namespaces, document = excluded.document`,
    ).run(
      id,
      cluster,
      Math.round(openedAt),
      resolvedAt && Math.round(resolvedAt),
      Number(incident.log.some(({ type }) => type === 'note')),
      JSON.stringify([...new Set(incident.members.map(namespaceOf))]),
      JSON.stringify(incident),
    );
    this.sql('DELETE FROM incident_parts WHERE incident = ?').run(id);
    this.sql(
      `INSERT INTO incident_parts SELECT ?, value ->> 'namespace', value ->> 'owner', value ->> 'environment',
        value -> 'from', min(value ->> 'openedAt'), min(value ->> 'openRank') FROM json_each(?) GROUP BY 2, 3, 4, 5`,
    ).run(id, JSON.stringify(parts));
    this.rollups.putIncident(buildIncidentFacts(incident));
    const namespaces = parts.flatMap(({ namespace, from }) => [namespace, ...from]);
    this.knownPlaces &&= withPlaces(this.knownPlaces, cluster, namespaces);
  }

  /**
   * Saves only the `notified` field, so that a delayed write cannot overwrite a note that was added in the
   * meantime.
   */
  putNotified({ id, notified }: Incident): void {
    this.sql(
      `UPDATE incidents SET document = json_set(document, '$.notified', json(?)) WHERE id = ?`,
    ).run(JSON.stringify(notified), id);
  }

  get(id: string): Incident | null {
    const row = this.sql<{ document: string }>('SELECT document FROM incidents WHERE id = ?').get(
      id,
    );
    return row ? (JSON.parse(row.document) as Incident) : null;
  }

  /**
   * Returns the open incidents, and those that resolved within `span` of the most recently resolved incident.
   * The oldest is first.
   */
  recent(cluster: string, span: number): Incident[] {
    return this.sql<{ document: string }>(
      `SELECT document FROM incidents WHERE cluster = :cluster AND (resolved_at IS NULL
       OR resolved_at >= (SELECT max(resolved_at) FROM incidents WHERE cluster = :cluster) - :span) ORDER BY opened_at`,
    )
      .all({ cluster, span })
      .map(({ document }) => JSON.parse(document) as Incident);
  }

  /**
   * Lists the namespaces that appear in incidents. It returns the same array until the list changes or an
   * incident is pruned.
   */
  places(): readonly ClusterNamespace[] {
    const parts = 'incident_parts JOIN incidents ON incidents.id = incident';
    return (this.knownPlaces ??= this.sql<ClusterNamespace>(
      `SELECT cluster, namespace FROM ${parts} UNION SELECT cluster, value FROM ${parts}, json_each(read_from)`,
    ).all());
  }

  /** Returns the ids of one page of matching incidents. */
  page(query: IncidentQuery): Paged<string> {
    const { places, fleetFilter = NO_FILTER, state = null, skipped = [], limit, offset } = query;
    const filter = {
      places: placesParameter(places),
      state,
      skipped: JSON.stringify(skipped),
      owners: JSON.stringify(fleetFilter.owner),
      environments: JSON.stringify(fleetFilter.environment),
      isFiltered: Number(isFiltering(fleetFilter)),
    };
    const rows = this.sql<{ id: string }>(
      `SELECT id FROM (${MATCHING}) ${ORDER} LIMIT :limit OFFSET :offset`,
    ).all({ ...filter, limit, offset, isWorstFirst: Number(query.isWorstFirst ?? false) });
    const counted = this.sql<{ total: number }>(`SELECT count(*) AS total FROM (${MATCHING})`).get(
      filter,
    );
    return { items: rows.map(({ id }) => id), total: counted?.total ?? 0 };
  }

  mutes(cluster: string, now: number): Mute[] {
    return this.sql<Mute>('SELECT * FROM mutes WHERE cluster = ? AND until > ?').all(cluster, now);
  }

  mute(mute: Mute): void {
    this.sql(
      'INSERT OR REPLACE INTO mutes VALUES (:cluster, :finding, :until, :reason, :actor)',
    ).run({ ...mute, until: Math.round(mute.until) });
  }

  unmute(cluster: string, finding: string): void {
    this.sql('DELETE FROM mutes WHERE cluster = ? AND finding = ?').run(cluster, finding);
  }

  /** Incidents with a note are never pruned. */
  *prune(now: number, before: number): Steps {
    this.sql('DELETE FROM mutes WHERE until < ?').run(now);
    const remove = this.sql(
      'DELETE FROM incidents WHERE id = ? AND resolved_at < ? AND NOT has_notes',
    );
    for (const { id } of this.sql<{ id: string }>(
      'SELECT id FROM incidents WHERE resolved_at < ? AND NOT has_notes',
    ).all(before)) {
      remove.run(id, before);
      this.knownPlaces = null;
      yield;
    }
  }
}
