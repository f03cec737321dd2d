import type { Database } from 'better-sqlite3';

export function migrateIncidents(database: Database): void {
  database.exec('SELECT 1');
}
