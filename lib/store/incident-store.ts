import { ranked, type Incident } from '@/lib/incidents/incident';
import type { Prepare } from './statements';

/** Past this many, findings are kept without their evidence. */
const KEPT_WHOLE = 200;

/** `namespaces` are those of its findings. */
export type IncidentHead = Pick<Incident, 'id' | 'cluster' | 'resolvedAt'> & {
  namespaces: (string | null)[];
};

export type Mute = {
  cluster: string;
  finding: string;
  until: number;
  reason: string;
  actor: string;
};

export class IncidentStore {
  constructor(private readonly sql: Prepare) {}

  put(incident: Incident): void {
    const { id, cluster, openedAt, resolvedAt } = incident;
    const members = ranked(incident.members).map((member, index) =>
      index < KEPT_WHOLE ? member : { ...member, finding: { ...member.finding, evidence: [] } },
    );
    const namespaces = [...new Set(members.map(({ finding }) => finding.object.namespace))];
    this.sql('INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?)').run(
      id,
      cluster,
      Math.round(openedAt),
      resolvedAt && Math.round(resolvedAt),
      JSON.stringify(namespaces),
      JSON.stringify({ ...incident, members }),
    );
  }

  get(id: string): Incident | null {
    const row = this.sql<{ document: string }>('SELECT document FROM incidents WHERE id = ?').get(
      id,
    );
    return row ? (JSON.parse(row.document) as Incident) : null;
  }

  /** The open ones, and those that resolved within `span` of the last to do so. Oldest first. */
  recent(cluster: string, span: number): Incident[] {
    return this.sql<{ document: string }>(
      `SELECT document FROM incidents WHERE cluster = :cluster AND (resolved_at IS NULL
       OR resolved_at >= (SELECT max(resolved_at) FROM incidents WHERE cluster = :cluster) - :span) ORDER BY opened_at`,
    )
      .all({ cluster, span })
      .map(({ document }) => JSON.parse(document) as Incident);
  }

  /** The open ones first, then the newest. */
  heads(): IncidentHead[] {
    return this.sql<Omit<IncidentHead, 'namespaces'> & { namespaces: string }>(
      `SELECT id, cluster, resolved_at AS resolvedAt, namespaces FROM incidents
       ORDER BY resolved_at IS NOT NULL, opened_at DESC, id`,
    )
      .all()
      .map((row) => ({
        ...row,
        namespaces: JSON.parse(row.namespaces) as IncidentHead['namespaces'],
      }));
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

  prune(now: number): void {
    this.sql('DELETE FROM mutes WHERE until < ?').run(now);
  }
}
