import type { Database } from 'better-sqlite3';

/** Renames the JSON key that holds a policy's recent rollouts, which earlier formats called `passages`. */
export function migrateTracks(database: Database): void {
  database.exec(`
    UPDATE objects SET track = json_remove(json_set(track, '$.rollouts', track -> '$.passages'), '$.passages')
    WHERE track -> '$.passages' IS NOT NULL
  `);
}
