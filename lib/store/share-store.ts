import { createHash, randomBytes } from 'node:crypto';
import type { Ref } from '@/lib/model/identity';
import type { StoredReport } from './shared-report';
import type { Prepare, Steps } from './statements';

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
  add(report: StoredReport, about: Share['about'], expiresAt: number, isPublic: boolean): string {
    const token = randomBytes(32).toString('base64url');
    const { takenAt, takenBy, cluster, namespaces, title, livePath } = report;
    const insert = this.sql('INSERT INTO shares VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)');
    this.durably(() =>
      insert.run(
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
      ),
    );
    return token;
  }

  find(token: string, now: number): Share | null {
    const row = this.sql<Row>(`SELECT ${COLUMNS} FROM shares WHERE hash = ? AND expires_at > ?`).get(
      hashOf(token),
      now,
    );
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

  newestFirst(now: number): Share[] {
    return this.sql<Row>(`SELECT ${COLUMNS} FROM shares WHERE expires_at > ? ORDER BY id DESC`)
      .all(now)
      .map(toShare);
  }

  revoke(id: number): void {
    this.durably(() => this.sql('DELETE FROM shares WHERE id = ?').run(id));
  }

  *prune(now: number): Steps {
    this.sql('DELETE FROM shares WHERE expires_at <= ?').run(now);
    yield;
  }
}
