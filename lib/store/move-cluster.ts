// Moves everything that is stored under one cluster label to another. Run it in a transaction.
import type { Database } from 'better-sqlite3';
import { isFields } from '@/lib/model/parse/fields';
import { mapDocuments } from './map-documents';

/**
 * Lists the tables that have a `cluster` column. It reads the schema, so new tables are included
 * automatically.
 */
export function tablesWithCluster(database: Database): string[] {
  return database
    .prepare<[], string>(
      `SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
        WHERE tables.type = 'table' AND columns.name = 'cluster'`,
    )
    .pluck()
    .all();
}

/**
 * Merges the objects, series and watch periods that exist under both labels, keeping the entries and points
 * of both.
 */
function mergeSharedRows(database: Database, labels: { from: string; to: string }): void {
  const pairs = (table: string, key: string): string =>
    `(SELECT source.id AS source, target.id AS target FROM ${table} AS source JOIN ${table} AS target USING (${key})
      WHERE source.cluster = :from AND target.cluster = :to)`;
  const objects = pairs('objects', 'namespace, name, kind');
  const series = pairs('series', 'namespace, owner, metric, pod, queue');
  const statements = [
    `INSERT OR IGNORE INTO entries SELECT target, at, serial, key, type, until, count, summary, detail
      FROM ${objects} JOIN entries ON object = source`,
    `DELETE FROM entries WHERE object IN (SELECT source FROM ${objects})`,
    `UPDATE objects SET track = (SELECT track FROM objects AS other WHERE other.id = source)
      FROM ${objects} WHERE id = target AND track IS NULL`,
    `INSERT OR IGNORE INTO points SELECT target, step, at, low, high FROM ${series} JOIN points ON series = source`,
    `DELETE FROM points WHERE series IN (SELECT source FROM ${series})`,
    `UPDATE coverage SET watched_from = min(coverage.watched_from, source.watched_from),
        watched_until = max(coverage.watched_until, source.watched_until)
      FROM coverage AS source
      WHERE source.cluster = :from AND coverage.cluster = :to AND source.namespace = coverage.namespace`,
  ];
  for (const statement of statements) database.prepare(statement).run(labels);
}

/**
 * True for an object reference, an incident or a share link. Other JSON, such as a user's labels or patch,
 * can also have a `cluster` key, which must not be changed.
 */
function isClusterReference(value: object): boolean {
  return ('kind' in value && 'namespace' in value) || 'openedAt' in value || 'takenAt' in value;
}

/** `to` may already have rows, if the two labels turn out to belong to the same cluster. */
export function moveCluster(database: Database, from: string, to: string): void {
  mergeSharedRows(database, { from, to });
  for (const table of tablesWithCluster(database)) {
    database.prepare(`UPDATE OR IGNORE ${table} SET cluster = ? WHERE cluster = ?`).run(to, from);
    // Any remaining row has the same key as a row under `to`, so it is a duplicate.
    database.prepare(`DELETE FROM ${table} WHERE cluster = ?`).run(from);
  }
  mapDocuments(database, `"cluster":${JSON.stringify(from)}`, (_key, value) =>
    isFields(value) && value.cluster === from && isClusterReference(value)
      ? { ...value, cluster: to }
      : value,
  );
}
