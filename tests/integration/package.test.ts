// The tarball of the current build, installed outside the checkout.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { expectToCheck, expectToServe, npm } from '../lab/installed';

const folder = mkdtempSync(join(tmpdir(), 'tagtrail-package-'));
const bin = join(folder, 'node_modules', '.bin', 'tagtrail');
let packed: { filename: string; size: number; files: { path: string }[] };

beforeAll(async () => {
  const report = await npm('.', 'pack', '--json', '--pack-destination', folder);
  [packed] = Object.values(JSON.parse(report)) as [typeof packed];
  writeFileSync(join(folder, 'package.json'), '{}');
  // The checkout's SQLite is linked in, since compiling another takes minutes.
  const sqlite = resolve('node_modules/better-sqlite3');
  await npm(folder, 'install', '--offline', '--ignore-scripts', packed.filename, sqlite);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

it('is small, holds no binary, and depends only on SQLite', () => {
  expect(packed.size).toBeLessThan(10e6);
  expect(packed.files.filter(({ path }) => /\.node$|^(lib|app|tests)\//.test(path))).toEqual([]);
  const packages = readdirSync(join(folder, 'node_modules')).filter((name) => name[0] !== '.');
  expect(packages).toEqual(['better-sqlite3', 'tagtrail']);
});

it('serves the demo', () => expectToServe(bin));

it('checks a dump', () => expectToCheck(bin));
