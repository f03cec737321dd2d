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
  /** Every namespace that the link's snapshot has data from. */
  namespaces: string[];
  isPublic: boolean;
  about: Ref & { kind: string };
  title: string;
  livePath: string;
};

/**
 * `parts` has one snapshot for each affected namespace, containing only what a tenant of that namespace may
 * see.
 */
export type LinkSnapshots = { report: StoredReport; parts: Record<string, StoredReport> };

/**
 * A link matches if its cluster and all of its namespaces are in `places`. If `subjects` is given, the link
 * must also be about one of them.
 */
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

/** A token has 256 random bits and cannot be guessed, so a fast hash is safe enough. */
function hashOf(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

export class ShareStore {
  constructor(
    private readonly sql: Prepare,
    private readonly durably: <T>(write: () => T) => T,
  ) {}

  /** Stores a share link and returns its token. Only the token's hash is stored. */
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

  /** Returns the link's snapshots for the given namespaces, sorted by namespace. */
  parts(id: number, namespaces: readonly string[]): [namespace: string, report: StoredReport][] {
    return this.sql<{ namespace: string; document: string }>(
      'SELECT namespace, document FROM share_parts WHERE share = ? AND namespace IN (SELECT value FROM json_each(?)) ORDER BY namespace',
    )
      .all(id, JSON.stringify(namespaces))
      .map(({ namespace, document }) => [namespace, JSON.parse(document) as StoredReport]);
  }

  /** Lists the clusters and namespaces that appear in share links. */
  places(): ClusterNamespace[] {
    return this.sql<ClusterNamespace>(
      'SELECT cluster, NULL AS namespace FROM shares UNION SELECT cluster, value FROM shares, json_each(namespaces)',
    ).all();
  }

  /** Lists the objects that have a share link. */
  subjects(): ObjectKey[] {
    return this.sql<ObjectKey>(
      `SELECT DISTINCT cluster, about ->> 'kind' AS kind, about ->> 'namespace' AS namespace, about ->> 'name' AS name FROM shares`,
    ).all();
  }

  /** Returns one page of matching links, newest first. */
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
