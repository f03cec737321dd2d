import type { Database } from 'better-sqlite3';

export function migrateFreezes(database: Database): void {
  database.exec('SELECT 1');
}
