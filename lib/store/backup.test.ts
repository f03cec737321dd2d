import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { describe, expect, it } from 'vitest';
import { scratch } from '@/tests/support/scratch';
import { openDatabase } from './database';
import { MIGRATIONS } from './migrations';
import { Store } from './store';

function copyOfFixture(format: number) {
  const bytes = gunzipSync(readFileSync(`tests/fixtures/stored/format-${format}/tagtrail.db.gz`));
  return join(scratch({ 'tagtrail.db': bytes }), 'tagtrail.db');
}

/** Returns a database's format version, its schema and all of its rows. */
function contentsOf(file: string) {
  const database = new Sqlite(file);
  const schema = database
    .prepare('SELECT type, name, sql FROM sqlite_schema ORDER BY name')
    .all() as {
    type: string;
    name: string;
  }[];
  const rows = schema
    .filter(({ type }) => type === 'table')
    .map(({ name }) => JSON.stringify(database.prepare(`SELECT * FROM ${name}`).all()));
  const stamp = ['user_version', 'application_id'].map((name) => database.pragma(name));
  database.close();
  return { stamp, schema, rows };
}

function open(file: string) {
  const lines: string[] = [];
  new Store(file, { info: (line) => lines.push(line) }).close();
  return lines;
}

const backupsOf = (file: string) =>
  readdirSync(dirname(file)).filter((name) => /backup|partial/.test(name));

describe.each([1, 2])('format %i', (format) => {
  it('is backed up in full with owner-only permissions, and the log explains how to downgrade', () => {
    const file = copyOfFixture(format);
    const [before, backup] = [contentsOf(file), `${file}.format-${format}.backup`];
    expect(open(file)).toEqual([
      `Migrating ${file} from format ${format} to format ${MIGRATIONS.length}.`,
      expect.stringContaining(`${backup}. To go back`),
      `Migrated ${file} to format ${MIGRATIONS.length}.`,
    ]);
    expect(statSync(backup).mode & 0o777).toBe(0o600);
    expect(contentsOf(backup)).toEqual(before);
    expect(open(file)).toEqual([]);
    expect(backupsOf(file)).toHaveLength(1);
  });

  it('is copied with what a crash left in the write-ahead log', () => {
    const [live, file] = [copyOfFixture(format), join(scratch(), 'tagtrail.db')];
    const writer = openDatabase(live, MIGRATIONS.slice(0, format));
    writer.exec(`INSERT INTO deliveries VALUES ('demo', 'only in the log', 1)`);
    for (const suffix of ['', '-wal']) copyFileSync(live + suffix, file + suffix);
    writer.close();
    expect(readFileSync(file).includes('only in the log')).toBe(false);
    open(file);
    expect(contentsOf(`${file}.format-${format}.backup`)).toEqual(contentsOf(live));
  });

  it('keeps the first backup when it is restored and migrated again', () => {
    const file = copyOfFixture(format);
    const first = `${file}.format-${format}.backup`;
    open(file);
    const bytes = readFileSync(first);
    copyFileSync(first, file);
    new Sqlite(file).exec(`INSERT INTO deliveries VALUES ('demo', 'later', 1)`).close();
    const restored = contentsOf(file);
    open(file);
    expect(readFileSync(first).equals(bytes)).toBe(true);
    expect(contentsOf(`${file}.format-${format}.2.backup`)).toEqual(restored);
  });

  it('is not migrated when the backup cannot be made', () => {
    const file = copyOfFixture(format);
    const before = contentsOf(file);
    mkdirSync(`${file}.partial`);
    expect(() => open(file)).toThrow(/Cannot back up .* has not been migrated/);
    expect(contentsOf(file)).toEqual(before);
  });

  it('is unchanged when the last migration fails, and no backups are left behind', () => {
    const file = copyOfFixture(format);
    const before = contentsOf(file);
    expect(() => openDatabase(file, [...MIGRATIONS, 'NOT SQL'])).toThrow('syntax error');
    expect(contentsOf(file)).toEqual(before);
    expect(backupsOf(file)).toEqual([]);
  });
});

it('makes no backup of a new database, and lets no other user read a new or an old one', () => {
  const [fresh, old] = [join(scratch(), 'tagtrail.db'), copyOfFixture(2)];
  chmodSync(old, 0o644);
  for (const file of [fresh, old]) {
    const store = new Store(file);
    expect(['', '-wal'].map((suffix) => statSync(file + suffix).mode & 0o007)).toEqual([0, 0]);
    store.close();
  }
  expect(backupsOf(fresh)).toEqual([]);
});

it('refuses a restored backup when the write-ahead log of the replaced database is still there', () => {
  const [live, file] = [copyOfFixture(2), join(scratch(), 'tagtrail.db')];
  const store = new Store(live);
  store.history.saveDelivery('demo', 'later', 1);
  copyFileSync(`${live}-wal`, `${file}-wal`);
  store.close();
  copyFileSync(`${live}.format-2.backup`, file);
  expect(() => open(file)).toThrow('belongs to the database that it replaced');
  expect(readFileSync(file).equals(readFileSync(`${live}.format-2.backup`))).toBe(true);
});

it('keeps a link revoked when a backup that has it is restored', () => {
  const file = copyOfFixture(2);
  const old = new Sqlite(file);
  old.exec(`UPDATE shares SET expires_at = ${Date.now() + 3_600_000}`).close();
  const linksIn = (store: Store) => {
    const database = new Sqlite(store.file, { readonly: true });
    const ids = database.prepare<[], number>('SELECT id FROM shares').pluck().all();
    database.close();
    return ids;
  };
  const store = new Store(file);
  const [revoked, ...kept] = linksIn(store);
  store.shares.revoke(revoked!);
  store.close();
  copyFileSync(`${file}.format-2.backup`, file);
  const restored = new Store(file);
  expect(kept).not.toEqual([]);
  expect(linksIn(restored)).toEqual(kept);
  restored.close();
});
