// Installs dependencies and builds Tagtrail when needed. This runs before `npm ci`, so it may import only
// Node's built-in modules.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
/** The packages installed beside Tagtrail. Everything else is bundled into dist/. */
export const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const OLDEST_NODE = [20, 19];
const BUILD_INPUTS = [
  'app',
  'components',
  'lib',
  'public',
  'scripts/build.js',
  'scripts/bundle-cli.js',
  'scripts/collect-pages.js',
  'next.config.js',
  'postcss.config.js',
  'package-lock.json',
];

/** Runs a program in the project's folder and returns whether it succeeded. */
export function run(command, args, env = {}) {
  const shell = process.platform === 'win32' && command === 'npm';
  const options = { cwd: root, stdio: 'inherit', shell, env: { ...process.env, ...env } };
  return spawnSync(command, args, options).status === 0;
}

export function fail(message) {
  console.error(message);
  process.exit(1);
}

function fingerprint(paths) {
  const hash = createHash('sha256');
  const add = (path) => {
    const absolute = join(root, path);
    if (statSync(absolute).isDirectory()) {
      for (const name of readdirSync(absolute).sort()) add(join(path, name));
    } else if (!path.endsWith('.test.ts')) {
      hash.update(path).update(readFileSync(absolute));
    }
  };
  paths.forEach(add);
  return hash.digest('hex');
}

function isStamped(file, stamp) {
  return existsSync(file) && readFileSync(file, 'utf8') === stamp;
}

export function ensureInstalled() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < OLDEST_NODE[0] || (major === OLDEST_NODE[0] && minor < OLDEST_NODE[1])) {
    fail(
      `Tagtrail needs Node ${OLDEST_NODE.join('.')} or later; this is ${process.versions.node}.`,
    );
  }
  // Include Node's module version in the stamp, because SQLite's binary must be reinstalled when that version
  // changes.
  const stamp = `${fingerprint(['package-lock.json'])} ${process.versions.modules}`;
  const stampFile = join(root, 'node_modules', '.tagtrail-installed');
  if (isStamped(stampFile, stamp)) return;

  // Skip the install if the user has just run `npm ci`.
  const npmRecord = join(root, 'node_modules', '.package-lock.json');
  const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isFresh =
    changedAt(npmRecord) >=
      Math.max(changedAt(join(root, 'package-lock.json')), changedAt(stampFile) + 1) &&
    existsSync(join(root, 'node_modules', 'esbuild')) &&
    // Check for SQLite's binary too, because `npm pack` in a fresh checkout installs dependencies without it.
    existsSync(join(root, 'node_modules', 'better-sqlite3', 'build'));
  if (!isFresh) {
    console.error(
      'Installing dependencies. If SQLite has to be compiled, this takes a few minutes.',
    );
    if (!run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund']))
      fail('Could not install dependencies.');
  }
  writeFileSync(stampFile, stamp);
}

const buildStampFile = join(root, 'dist', 'built-from');

export function stampBuild() {
  writeFileSync(buildStampFile, fingerprint(BUILD_INPUTS));
}

export function ensureBuilt() {
  if (
    isStamped(buildStampFile, fingerprint(BUILD_INPUTS)) &&
    existsSync(join(root, 'dist', 'cli', 'main.js'))
  )
    return;
  console.error('Building Tagtrail.');
  if (!run(process.execPath, ['scripts/build.js'])) fail('The build failed.');
}
