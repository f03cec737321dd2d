// Adds the `clusters` table, which records the identity of the cluster behind each stored name.
import type { Database } from 'better-sqlite3';
import { tablesWithCluster } from '@/lib/store/move-cluster';

export function migrateClusters(database: Database): void {
  const names = tablesWithCluster(database)
    .map((table) => `SELECT cluster FROM ${table}`)
    .join(' UNION ');
  // Earlier formats recorded only the name. The other columns are filled in when Tagtrail next connects to
  // the cluster.
  database.exec(`
    CREATE TABLE clusters (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      label TEXT NOT NULL UNIQUE,
      name TEXT NOT NULL,
      uid TEXT,
      server TEXT,
      authority TEXT
    ) STRICT;
    INSERT INTO clusters (label, name) SELECT cluster, cluster FROM (${names});
  `);
}
