// Helpers that simulate disk faults on a real SQLite file.
import { closeSync, openSync, writeSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import type { Store } from '@/lib/store/store';

/** Simulates a full disk by stopping the database from growing. Returns a function that removes the limit. */
export function fillDisk(store: Store) {
  const database = store['database'];
  database.pragma(`max_page_count = ${database.pragma('page_count', { simple: true })}`);
  return () => void database.pragma('max_page_count = 1000000');
}

/** Overwrites the first page of a table, as a failing disk might. */
export function damageTable(file: string, table: string) {
  const database = new Sqlite(file);
  database.pragma('wal_checkpoint(TRUNCATE)');
  const page = database
    .prepare<[string], number>('SELECT rootpage FROM sqlite_schema WHERE name = ?')
    .pluck()
    .get(table)!;
  const size = Number(database.pragma('page_size', { simple: true }));
  database.close();
  const descriptor = openSync(file, 'r+');
  writeSync(descriptor, Buffer.alloc(size, 0xa5), 0, size, (page - 1) * size);
  closeSync(descriptor);
}
