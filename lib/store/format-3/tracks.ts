import type { Database } from 'better-sqlite3';

/** Earlier formats stored a policy's recent rollouts under the key `passages`. */
export function migrateTracks(database: Database): void {
  database.exec(`
    UPDATE objects SET track = json_remove(json_set(track, '$.rollouts', track -> '$.passages'), '$.passages')
    WHERE track -> '$.passages' IS NOT NULL
  `);
}
