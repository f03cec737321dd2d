// Runs `npm audit` or `npm sbom` on every package that ships with Tagtrail. It gives npm a temporary
// package.json that lists those packages as dependencies.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from './prepare.js';
import { directlyShipped } from './shipped.js';

const scratch = mkdtempSync(join(tmpdir(), 'tagtrail-shipped-'));
// npm names the SBOM after the folder, so the folder must be called "tagtrail".
const folder = join(scratch, 'tagtrail');
mkdirSync(folder);
const { name, version, license } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
writeFileSync(
  join(folder, 'package.json'),
  JSON.stringify({ name, version, license, dependencies: directlyShipped() }),
);
copyFileSync(join(root, 'package-lock.json'), join(folder, 'package-lock.json'));

const npm = (args, stdout) =>
  spawnSync('npm', [...args, '--package-lock-only', '--omit=optional'], {
    cwd: folder,
    stdio: ['ignore', stdout, 'inherit'],
    shell: process.platform === 'win32',
  }).status ?? 1;
// Run `npm install` first, to remove development-only packages from the copied lockfile.
process.exitCode =
  npm(['install', '--ignore-scripts', '--no-audit', '--no-fund'], 'ignore') ||
  npm(process.argv.slice(2), 'inherit');
rmSync(scratch, { recursive: true });
