// Runs all test stages, or only one. Usage: npm test [-- STAGE [FILTER…]]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { ensureInstalled, fail, root } from './prepare.js';
import { prepareChromium, prepareLab } from './test-programs.js';

const [only, ...filters] = process.argv.slice(2);
const node = (...args) => [process.execPath, ...args];
const vitest = (...args) => node('node_modules/vitest/vitest.mjs', 'run', ...args, ...filters);
// The test cluster's Go programs are small and short-lived, so save CPU with one thread and less garbage
// collection.
const LAB_ENV = { GOGC: '300', GOMAXPROCS: '1' };

/**
 * Each stage starts when the stage named in its `after` has ended. The order is chosen to keep two cores
 * busy, without starving the tests that wait for a server or a page. The type check must wait for the build,
 * because the build generates some type files.
 */
const STAGES = {
  unit: { command: vitest('--project', 'unit') },
  build: {
    command: node('-e', "import('./scripts/prepare.js').then((it) => it.ensureBuilt())"),
  },
  types: { after: 'build', command: ['npm', 'run', '--silent', 'types'] },
  integration: {
    after: 'unit',
    usesBuild: true,
    needs: [prepareLab],
    env: LAB_ENV,
    command: vitest('--project', 'integration'),
  },
  lint: { after: 'integration', command: ['npm', 'run', '--silent', 'lint'] },
  browser: {
    after: 'integration',
    usesBuild: true,
    needs: [prepareLab, prepareChromium],
    env: LAB_ENV,
    command: node('node_modules/@playwright/test/cli.js', 'test', ...filters),
  },
  install: {
    // This stage runs only when it is named, because it takes minutes and downloads every dependency again.
    isOnRequest: true,
    command: vitest('--config', 'tests/install/vitest.config.js'),
  },
};

if (only && !Object.hasOwn(STAGES, only))
  fail(`There is no stage "${only}". Choose from: ${Object.keys(STAGES).join(', ')}.`);
const startedAt = performance.now();
ensureInstalled();

const isCi = process.env.CI === 'true' || process.env.CI === '1';
const names = Object.keys(STAGES).filter((name) =>
  only ? name === only || (name === 'build' && STAGES[only].usesBuild) : !STAGES[name].isOnRequest,
);

const setupErrors = new Map();
for (const prepare of new Set(names.flatMap((name) => STAGES[name].needs ?? [])))
  setupErrors.set(prepare, await prepare());

/**
 * Runs a stage's command and returns whether it passed. If the user named a stage, the command writes
 * directly to the terminal.
 */
async function execute({ command: [program, ...args], env }, output) {
  const child = spawn(program, args, {
    cwd: root,
    env: { ...process.env, ...env },
    shell: process.platform === 'win32' && program === 'npm',
    stdio: only ? 'inherit' : ['ignore', 'pipe', 'pipe'],
  });
  for (const stream of [child.stdout, child.stderr])
    stream?.on('data', (piece) => output.write(piece));
  const [code] = await once(child, 'close');
  return code === 0;
}

async function runStage(stage, output) {
  await runs.get(stage.after)?.outcome;
  const missing = (stage.needs ?? []).map((need) => setupErrors.get(need)).filter(Boolean);
  if (missing.length > 0) {
    const text = `SKIPPED${isCi ? ', which fails in CI' : ''}: ${missing.join(' ')}`;
    return { isFailure: isCi, text, took: 0 };
  }
  if (stage.usesBuild && (await runs.get('build').outcome).isFailure)
    return { isFailure: true, text: 'NOT RUN: the build failed.', took: 0 };
  const began = performance.now();
  const hasPassed = await execute(stage, output);
  const took = performance.now() - began;
  return { isFailure: !hasPassed, text: hasPassed ? 'passed' : 'FAILED', took };
}

const runs = new Map();
for (const name of names) {
  const output = new PassThrough();
  runs.set(name, { output, outcome: runStage(STAGES[name], output).finally(() => output.end()) });
}

// Show the output of one stage at a time. The output of the other stages is buffered until their turn.
const rows = [];
for (const [name, { output, outcome }] of runs) {
  console.log(`\n== ${name}`);
  for await (const piece of output) process.stdout.write(piece);
  rows.push({ name, ...(await outcome) });
}

const hasFailed = rows.some(({ isFailure }) => isFailure);
const total = {
  name: 'total',
  text: hasFailed ? 'FAILED' : '',
  took: performance.now() - startedAt,
};
console.log();
for (const { name, text, took } of [...rows, total])
  console.log(`${name.padEnd(12)} ${(took / 1000).toFixed(0).padStart(4)} s  ${text}`.trimEnd());
process.exitCode = hasFailed ? 1 : 0;
