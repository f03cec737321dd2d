import type { Database } from 'better-sqlite3';

export function migrateReport(database: Database): void {
  database.exec('SELECT 1');
}
