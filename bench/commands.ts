// Times Tagtrail's commands against `flux get images all -A`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { memoize, range } from 'es-toolkit';
import { localTokens } from '@/tests/lab/local-tokens';
import { median, print, timeCommand, timed } from './figures';
import type { App, Fleet } from './fleet';
import { BIN, clusterFlags, type Server } from './server';

const RUNS = 3;
const WAITS = 20;

type Times = Awaited<ReturnType<typeof timeCommand>>[];

/** `expected` must be in the output, so that a run that did too little is not reported as fast. */
async function timeRuns(args: (run: number) => string[], expected: string): Promise<Times> {
  const runs: Times = [];
  for (const run of range(RUNS)) {
    runs.push(await timeCommand(process.execPath, BIN, ...args(run)));
    if (!runs[run]!.stdout.includes(expected))
      throw new Error(`tagtrail ${args(run).join(' ')} printed: ${runs[run]!.stdout}`);
  }
  return runs;
}

const wallOf = (runs: Times) => 1000 * median(runs.map(({ wall }) => wall));
const describeCpu = (runs: Times) => `${median(runs.map(({ cpu }) => cpu)).toFixed(2)} s of CPU`;

const timeFlux = memoize(async (fleet: Fleet) => {
  const runs: Times = [];
  const args = ['get', 'images', 'all', '-A', '--kubeconfig', fleet.cluster.server.kubeconfig()];
  while (runs.length < RUNS) runs.push(await timeCommand('flux', ...args));
  print('flux get images all -A', wallOf(runs), `ms, ${describeCpu(runs)}`);
  return wallOf(runs);
});

async function report(
  fleet: Fleet,
  label: string,
  args: (run: number) => string[],
  expected: string,
) {
  const flux = await timeFlux(fleet);
  const runs = await timeRuns(args, expected);
  print(label, wallOf(runs), `ms, ${(wallOf(runs) / flux).toFixed(2)}× flux, ${describeCpu(runs)}`);
}

const policyOf = ({ team, app }: App) => `${team.namespace}/app-${app}`;
const pickApp = ({ apps }: Fleet, index: number) =>
  apps[((apps.length / 2 + index * 101) % apps.length) | 0]!;

async function benchOneApp(fleet: Fleet, flags: string[]) {
  const app = pickApp(fleet, 0);
  const [policy, { name }] = [policyOf(app), app.team.selectionOf(app.app)];
  const tag = await fleet.release(app);
  const wait = ['wait', '--policy', policy, '--image', `${name}:${tag}`, ...flags];
  await timeCommand(process.execPath, BIN, ...wait);
  const commit = ['--commit', tag.slice(-40)];
  const commands: [label: string, args: string[]][] = [
    ['trace POLICY', ['trace', policy]],
    ['trace --image', ['trace', '--image', name]],
  ];
  if (app.team.shape.hasLongTags)
    commands.push(
      ['trace POLICY --commit', ['trace', policy, ...commit]],
      ['trace --commit', ['trace', ...commit]],
    );
  for (const [label, args] of commands)
    await report(fleet, `tagtrail ${label}`, () => [...args, ...flags], policy);
  await report(
    fleet,
    'tagtrail wait --policy, for a tag that is running',
    () => wait,
    'is running',
  );
}

/** Each app gets a new tag as its `wait` starts, as in twenty pipelines that have just pushed an image. */
async function benchManyWaits(fleet: Fleet, flags: string[]) {
  const firstLines: number[] = [];
  const waitFor = async (index: number) => {
    const app = pickApp(fleet, index + 1);
    const image = `${app.team.selectionOf(app.app).name}:${await fleet.release(app)}`;
    const args = [
      BIN,
      'wait',
      '--policy',
      policyOf(app),
      '--image',
      image,
      '--timeout',
      '4m',
      ...flags,
    ];
    const child = spawn(process.execPath, args);
    const [output, closed] = [text(child.stdout), once(child, 'close')];
    const progress: string[] = [];
    const lines = createInterface(child.stderr).on('line', (line) => progress.push(line));
    firstLines.push(await timed(() => once(lines, 'line')));
    const [code] = await closed;
    if (code !== 0)
      throw new Error(`tagtrail wait exited ${code}:\n${progress.join('\n')}\n${await output}`);
  };
  print(
    `${WAITS} waits at once, until the last has finished`,
    await timed(() => Promise.all(range(WAITS).map(waitFor))),
    'ms',
  );
  print('The same, until the last has printed its first line', Math.max(...firstLines), 'ms');
}

export async function benchCommands(fleet: Fleet) {
  const caches = mkdtempSync(join(tmpdir(), 'tagtrail-bench-'));
  const check = (...more: string[]) => ['check', ...clusterFlags(fleet), ...more];
  const cached = (run: number) => check('--cache-dir', join(caches, String(run)));
  try {
    await report(fleet, 'tagtrail check, first run', cached, 'Checked as of');
    await report(fleet, 'tagtrail check, next run', cached, 'Checked as of');
    await fleet.reachSourceController(false);
    await report(
      fleet,
      'tagtrail check, with source-controller out of reach',
      () => check('--no-cache'),
      'blind spot',
    );
  } finally {
    await fleet.reachSourceController(true);
    rmSync(caches, { recursive: true });
  }
  const flags = ['--kubeconfig', fleet.tagtrailKubeconfig, '--no-cache'];
  await benchOneApp(fleet, flags);
  await benchManyWaits(fleet, flags);
}

export async function benchServerCommands(fleet: Fleet, server: Server) {
  const flags = ['--server', server.url, '--token', localTokens.get(server.url)!];
  const policy = policyOf(pickApp(fleet, 0));
  await report(fleet, 'tagtrail check --server', () => ['check', ...flags], 'Checked as of');
  await report(
    fleet,
    'tagtrail check --server -o json',
    () => ['check', '-o', 'json', ...flags],
    '"findings"',
  );
  await report(fleet, 'tagtrail trace --server', () => ['trace', policy, ...flags], policy);
}
