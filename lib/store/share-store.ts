import { createHash, randomBytes } from 'node:crypto';
import type { ObjectKey } from '@/lib/model/finding';
import type { Ref } from '@/lib/model/identity';
import { isAmongPlaces, placesParameter, type ClusterNamespace } from './places';
import type { StoredReport } from './shared-report';
import type { Paged, Paging, Prepare, Steps } from './statements';

export type Share = {
  id: number;
  at: number;
  expiresAt: number;
  actor: string;
  cluster: string;
  /** Every namespace that it shows something of. */
  namespaces: string[];
  isPublic: boolean;
  about: Ref & { kind: string };
  title: string;
  livePath: string;
};

/** `parts` has a snapshot for each affected namespace, as a tenant of only that namespace would have taken it. */
export type LinkSnapshots = { report: StoredReport; parts: Record<string, StoredReport> };

/** A link is listed if its cluster and all of its namespaces are among `places`, and it is about one of any `subjects`. */
export type ShareQuery = Paging & {
  places: readonly ClusterNamespace[];
  subjects?: readonly ObjectKey[];
};

const MATCHING = `FROM shares WHERE expires_at > :now AND ${isAmongPlaces('NULL')}
  AND NOT EXISTS (SELECT 1 FROM json_each(namespaces) AS shown WHERE NOT ${isAmongPlaces('shown.value')})
  AND (:subjects IS NULL OR (cluster, about ->> 'kind', about ->> 'namespace', about ->> 'name') IN (
    SELECT value ->> 'cluster', value ->> 'kind', value ->> 'namespace', value ->> 'name' FROM json_each(:subjects)))`;

type Row = Omit<Share, 'namespaces' | 'about' | 'isPublic'> & {
  namespaces: string;
  about: string;
  isPublic: number;
};

const COLUMNS =
  'id, at, expires_at AS expiresAt, actor, cluster, namespaces, is_public AS isPublic, about, title, live_path AS livePath';

function toShare({ namespaces, about, isPublic, ...row }: Row): Share {
  return {
    ...row,
    namespaces: JSON.parse(namespaces) as string[],
    about: JSON.parse(about) as Share['about'],
    isPublic: isPublic === 1,
  };
}

/** A token has 256 random bits, so a fast hash protects it. */
function hashOf(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

export class ShareStore {
  constructor(
    private readonly sql: Prepare,
    private readonly durably: <T>(write: () => T) => T,
  ) {}

  /** Returns the token, which is not kept. */
  add(
    report: StoredReport,
    about: Share['about'],
    expiresAt: number,
    isPublic: boolean,
    parts: LinkSnapshots['parts'] = {},
  ): string {
    const token = randomBytes(32).toString('base64url');
    const { takenAt, takenBy, cluster, namespaces, title, livePath } = report;
    const insert = this.sql('INSERT INTO shares VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)');
    this.durably(() => {
      const { lastInsertRowid } = insert.run(
        hashOf(token),
        Date.parse(takenAt),
        Math.round(expiresAt),
        takenBy,
        cluster,
        JSON.stringify(namespaces),
        Number(isPublic),
        JSON.stringify(about),
        title,
        livePath,
        JSON.stringify(report),
      );
      this.sql('INSERT INTO share_parts SELECT ?, key, value FROM json_each(?)').run(
        lastInsertRowid,
        JSON.stringify(parts),
      );
    });
    return token;
  }

  find(token: string, now: number): Share | null {
    const row = this.sql<Row>(
      `SELECT ${COLUMNS} FROM shares WHERE hash = ? AND expires_at > ?`,
    ).get(hashOf(token), now);
    return row ? toShare(row) : null;
  }

  open(token: string, now: number): { share: Share; report: StoredReport } | null {
    const found = this.sql<Row & { document: string }>(
      `SELECT ${COLUMNS}, document FROM shares WHERE hash = ? AND expires_at > ?`,
    ).get(hashOf(token), now);
    if (!found) return null;
    const { document, ...row } = found;
    return { share: toShare(row), report: JSON.parse(document) as StoredReport };
  }

  get(id: number, now: number): Share | null {
    const row = this.sql<Row>(`SELECT ${COLUMNS} FROM shares WHERE id = ? AND expires_at > ?`).get(
      id,
      now,
    );
    return row ? toShare(row) : null;
  }

  /** The snapshots of a link's parts in these namespaces, in the order of their names. */
  parts(id: number, namespaces: readonly string[]): [namespace: string, report: StoredReport][] {
    return this.sql<{ namespace: string; document: string }>(
      'SELECT namespace, document FROM share_parts WHERE share = ? AND namespace IN (SELECT value FROM json_each(?)) ORDER BY namespace',
    )
      .all(id, JSON.stringify(namespaces))
      .map(({ namespace, document }) => [namespace, JSON.parse(document) as StoredReport]);
  }

  /** The clusters and namespaces that links show. */
  places(): ClusterNamespace[] {
    return this.sql<ClusterNamespace>(
      'SELECT cluster, NULL AS namespace FROM shares UNION SELECT cluster, value FROM shares, json_each(namespaces)',
    ).all();
  }

  /** The objects that links are about. */
  subjects(): ObjectKey[] {
    return this.sql<ObjectKey>(
      `SELECT DISTINCT cluster, about ->> 'kind' AS kind, about ->> 'namespace' AS namespace, about ->> 'name' AS name FROM shares`,
    ).all();
  }

  /** Newest first. */
  page({ places, subjects, limit, offset }: ShareQuery, now: number): Paged<Share> {
    const filter = {
      now,
      places: placesParameter(places),
      subjects: subjects ? JSON.stringify(subjects) : null,
    };
    const rows = this.sql<Row>(
      `SELECT ${COLUMNS} ${MATCHING} ORDER BY id DESC LIMIT :limit OFFSET :offset`,
    ).all({ ...filter, limit, offset });
    const counted = this.sql<{ total: number }>(`SELECT count(*) AS total ${MATCHING}`).get(filter);
    return { items: rows.map(toShare), total: counted?.total ?? 0 };
  }

  revoke(id: number): void {
    this.durably(() => this.sql('DELETE FROM shares WHERE id = ?').run(id));
  }

  *prune(now: number): Steps {
    this.sql('DELETE FROM shares WHERE expires_at <= ?').run(now);
    yield;
  }
}
