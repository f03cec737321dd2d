import type { Database } from 'better-sqlite3';

/** The JSON columns that hold findings or spans, and so refer to clusters and their objects. */
const DOCUMENTS = [
  ['incidents', 'document'],
  ['shares', 'document'],
  ['share_parts', 'document'],
  ['audit', 'reason_spans'],
  ['audit', 'detail_spans'],
] as const;

type Reviver = (key: string, value: unknown) => unknown;

/** Rewrites the documents that contain a text, one at a time. `reviver` gets every value, as in `JSON.parse`. */
export function mapDocuments(database: Database, containing: string, reviver: Reviver): void {
  for (const [table, column] of DOCUMENTS) {
    const read = database.prepare<[number], string>(
      `SELECT ${column} FROM ${table} WHERE rowid = ?`,
    );
    const write = database.prepare(`UPDATE ${table} SET ${column} = ? WHERE rowid = ?`);
    const rows = database
      .prepare<[string], number>(
        `SELECT rowid FROM ${table} WHERE instr(${column}, ?) AND json_valid(${column})`,
      )
      .pluck()
      .all(containing);
    for (const row of rows)
      write.run(JSON.stringify(JSON.parse(read.pluck().get(row) ?? '', reviver)), row);
  }
}
