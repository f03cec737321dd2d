import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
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
  readdirSync(folder).map((name) => [name, readFileSync(join(folder, name)).toString('base64')]);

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

it("refuses what is no database, and another program's", () => {
  const folder = scratch({ 'text.db': 'not a database' });
  new Sqlite(join(folder, 'other.db')).exec('PRAGMA user_version = 1').close();
  expect(() => new Store(join(folder, 'text.db'))).toThrow('not an SQLite database');
  expect(() => new Store(join(folder, 'other.db'))).toThrow('another program');
});

it('says of a write that a crash interrupted that its fate is unknown', () => {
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
