import type { FreezeRecord, FreezeScope } from '@/lib/model/holds';
import type { Prepare } from './statements';

type Row = Omit<FreezeRecord, 'scope'> & FreezeScope;

/** The empty string stands for all namespaces or all names, since a primary key cannot hold NULL. */
function keyOf(cluster: string, { id, scope }: FreezeRecord): string[] {
  return [cluster, id, scope.kind, scope.namespace ?? '', scope.name ?? ''];
}

export class FreezeStore {
  constructor(
    private readonly sql: Prepare,
    private readonly durably: <T>(write: () => T) => T,
  ) {}

  /**
   * Lists a cluster's freezes. A freeze that has ended is included until its annotations have been removed
   * from the cluster.
   */
  of(cluster: string): FreezeRecord[] {
    return this.sql<Row>(
      `SELECT id, environment, since, until, actor AS "by", reason, thawed_by AS thawedBy,
        kind, nullif(namespace, '') AS namespace, nullif(name, '') AS name
      FROM freezes WHERE cluster = ? ORDER BY since, id`,
    )
      .all(cluster)
      .map(({ kind, namespace, name, ...row }) => ({ ...row, scope: { kind, namespace, name } }));
  }

  put(cluster: string, record: FreezeRecord): void {
    const { environment, since, until, by, reason, thawedBy } = record;
    const times = [since, until].map(Math.round);
    this.durably(() =>
      this.sql('INSERT OR REPLACE INTO freezes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)').run(
        ...keyOf(cluster, record),
        environment,
        ...times,
        by,
        reason,
        thawedBy,
      ),
    );
  }

  remove(cluster: string, record: FreezeRecord): void {
    this.sql(
      'DELETE FROM freezes WHERE cluster = ? AND id = ? AND kind = ? AND namespace = ? AND name = ?',
    ).run(...keyOf(cluster, record));
  }
}
