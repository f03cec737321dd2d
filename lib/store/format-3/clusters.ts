import type { Database } from 'better-sqlite3';

export function migrateClusters(database: Database): void {
  database.exec('SELECT 1');
}
