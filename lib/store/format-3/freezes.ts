import type { Database } from 'better-sqlite3';

/**
 * Adds the `freezes` table. Format 2 kept a freeze only in the annotations of the suspended objects, and
 * Tagtrail still reads those annotations.
 */
export function migrateFreezes(database: Database): void {
  database.exec(`
    CREATE TABLE freezes (
      cluster TEXT NOT NULL,
      id TEXT NOT NULL,
      kind TEXT NOT NULL,
      namespace TEXT NOT NULL,
      name TEXT NOT NULL,
      environment TEXT NOT NULL,
      since INTEGER NOT NULL,
      until INTEGER NOT NULL,
      actor TEXT NOT NULL,
      reason TEXT NOT NULL,
      thawed_by TEXT,
      PRIMARY KEY (cluster, id, kind, namespace, name)
    ) STRICT, WITHOUT ROWID;
  `);
}
