import { copyFileSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { damageTable, fillDisk } from '@/tests/support/disk';
import { scratch } from '@/tests/support/scratch';
import { openDatabase } from './database';
import { MIGRATIONS } from './migrations';
import { Store } from './store';

const NEXT = [...MIGRATIONS, 'CREATE TABLE later (id INTEGER)'];
const RECORD = {
  at: 1,
  actor: 'a',
  action: 'reconcile',
  cluster: 'c',
  kind: 'k',
  namespace: 'n',
  name: 'x',
  reason: null,
} as const;
const contentsOf = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name !== 'tagtrail.lock')
    .map((name) => [name, readFileSync(join(folder, name)).toString('base64')]);

it('migrates an older file and keeps its rows', () => {
  const file = join(scratch(), 'new', 'tagtrail.db');
  const store = new Store(file);
  store.audit.begin(RECORD);
  store.close();
  const database = openDatabase(file, NEXT);
  expect(database.pragma('user_version', { simple: true })).toBe(NEXT.length);
  expect(database.prepare('SELECT actor FROM audit').all()).toEqual([{ actor: 'a' }]);
  database.close();
});

it('leaves the file at its old version when a migration fails', () => {
  const file = join(scratch(), 'tagtrail.db');
  expect(() =>
    openDatabase(file, [...MIGRATIONS, 'CREATE TABLE later (id INTEGER); NOT SQL']),
  ).toThrow('Cannot open');
  const database = openDatabase(file, NEXT);
  expect(database.prepare('SELECT * FROM later').all()).toEqual([]);
  database.close();
});

it('refuses a file from a newer version, and touches nothing', () => {
  const folder = scratch();
  openDatabase(join(folder, 'tagtrail.db'), NEXT).close();
  const before = contentsOf(folder);
  expect(() => new Store(join(folder, 'tagtrail.db'))).toThrow('written by a newer Tagtrail');
  expect(contentsOf(folder)).toEqual(before);
});

it('refuses a newer file whose migration is still in the log of a crashed process', () => {
  const [live, crashed] = [scratch(), scratch()];
  const database = openDatabase(join(live, 'tagtrail.db'), NEXT);
  for (const name of ['tagtrail.db', 'tagtrail.db-wal'])
    copyFileSync(join(live, name), join(crashed, name));
  database.close();
  const before = contentsOf(crashed);
  expect(() => new Store(join(crashed, 'tagtrail.db'))).toThrow('written by a newer Tagtrail');
  expect(contentsOf(crashed)).toEqual(expect.arrayContaining(before));
});

it("refuses a file that is not a database, and another program's database", () => {
  const folder = scratch({ 'text.db': 'not a database' });
  new Sqlite(join(folder, 'other.db')).exec('PRAGMA user_version = 1').close();
  expect(() => new Store(join(folder, 'text.db'))).toThrow('not an SQLite database');
  expect(() => new Store(join(folder, 'other.db'))).toThrow('another program');
});

it('marks an action that a crash interrupted as having an unknown result', () => {
  const file = join(scratch(), 'tagtrail.db');
  const first = new Store(file);
  const id = first.audit.begin(RECORD);
  first.close();
  const second = new Store(file);
  expect(second.audit.get(id)).toMatchObject({
    outcome: 'error',
    detail: expect.stringContaining('stopped before'),
  });
  second.close();
});

it.each<[string, (file: string) => void]>([
  ['a page of garbage', (file) => damageTable(file, 'audit')],
  ['its end cut off', (file) => truncateSync(file, 10_000)],
  ['its header wiped', (file) => writeFileSync(file, Buffer.alloc(512), { flag: 'r+' })],
  [
    'a broken document',
    (file) =>
      new Sqlite(file).exec(`INSERT INTO objects VALUES (1, 'c', 'k', 'n', 'x', 0, '{"u')`).close(),
  ],
])('refuses a file with %s, says what to do, and leaves it as it is', (_, damage) => {
  const file = join(scratch(), 'tagtrail.db');
  new Store(file).close();
  damage(file);
  const before = readFileSync(file);
  expect(() => new Store(file)).toThrow(/tagtrail\.db is damaged: .*restore a backup/);
  expect(readFileSync(file).equals(before)).toBe(true);
});

it('keeps reading but stops writing when it finds damage after startup', () => {
  const file = join(scratch(), 'tagtrail.db');
  const first = new Store(file);
  const id = first.audit.begin(RECORD);
  first.close();
  damageTable(file, 'captures');
  const store = new Store(file);
  expect(store.guard.damage).toBeNull();
  expect(store.captures.get(1)).toBeNull();
  expect(store.guard.damage).toContain('damaged');
  expect(store.audit.get(id)?.actor).toBe('a');
  expect(() => store.audit.begin(RECORD)).toThrow('restore a backup');
  store.close();
});

it('reports the outcome of an action while the disk is full, and saves it later', () => {
  const file = join(scratch(), 'tagtrail.db');
  const store = new Store(file);
  const id = store.audit.begin(RECORD);
  const makeRoom = fillDisk(store);
  const following = { podUid: 'a', awaited: [] };
  const progress = { outcome: 'requested', detail: 'x'.repeat(9000), following } as const;
  store.audit.update(id, progress, 2);
  expect(store.deferred.error).toBe('database or disk is full');
  expect(store.audit.listPending('c')).toMatchObject([progress]);
  makeRoom();
  store.close();
  const reopened = new Store(file);
  expect(reopened.audit.get(id)).toMatchObject(progress);
  reopened.close();
});

it('restores a backup that was made while it was open', () => {
  const [file, backup] = [join(scratch(), 'tagtrail.db'), join(scratch(), 'tagtrail.db')];
  const store = new Store(file);
  const id = store.audit.begin(RECORD);
  new Sqlite(file, { readonly: true }).exec(`VACUUM INTO '${backup}'`).close();
  store.close();
  const restored = new Store(backup);
  expect(restored.audit.get(id)?.actor).toBe('a');
  restored.close();
});
