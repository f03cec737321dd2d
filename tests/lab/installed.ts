// Checks that every installed copy of Tagtrail must pass, however it was installed.
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import type { Report } from '@/lib/model/finding';
import { builderFor } from '../support/manifests';
import { scratch } from '../support/scratch';
import { freePort, launch, until } from './processes';

/**
 * Runs npm as a user would from a shell, without the environment variables that `npm test` passes to its
 * children.
 */
export async function npm(cwd: string, ...args: string[]) {
  const isInherited = /^(npm_(config_(local_)?prefix|package_|lifecycle_)|NODE_ENV$|VITEST)/;
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !isInherited.test(name)),
  ) as NodeJS.ProcessEnv;
  const options = { cwd, env, maxBuffer: 1e8 };
  return (await promisify(execFile)('npm', [...args, '--no-audit', '--no-fund'], options)).stdout;
}

function start(bin: string, ...args: string[]) {
  const home = scratch();
  const program = launch(bin, args, { NODE_ENV: 'test', PATH: process.env.PATH, HOME: home });
  onTestFinished(async () => void (await program.stop()));
  return { ...program, home };
}

/** Checks that without a kubeconfig the program serves the demo, says so, and stores nothing. */
export async function expectToServe(bin: string) {
  const port = await freePort();
  const program = start(bin, 'serve', '--port', String(port));
  const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);
  const text = async (path: string) => {
    const response = await get(path);
    expect(response.status, `${path}\n${program.output()}`).toBe(200);
    return response.text();
  };
  await until('the demo', async () => program.child.exitCode !== null || (await get('/readyz')).ok);
  expect(program.child.exitCode, program.output()).toBeNull();
  const log = () => program.output().trim().split('\n');
  await expect
    .poll(() => log().map((line) => JSON.parse(line).msg))
    .toEqual([
      expect.stringMatching(/no kubeconfig .* the demo/),
      `Tagtrail is at http://127.0.0.1:${port}`,
    ]);

  const overview = await text('/');
  const links = (pattern: RegExp) => [...new Set(overview.match(pattern))];
  const files = links(/\/_next\/static\/[\w./~-]+\.(js|css)/g);
  expect(files.join()).toMatch(/\.css/);
  expect(files.join()).toMatch(/\.js/);
  const [automation] = links(/\/clusters\/[\w-]+\/automations\/[\w/-]+/g);
  const pages = [
    '/apps',
    '/controllers',
    '/advice',
    '/receivers',
    '/incidents',
    '/audit',
    '/status',
  ];
  for (const path of [...files, ...pages, automation!, '/icon.svg', '/metrics']) await text(path);
  expect(await text('/docs/findings')).toContain('id="automation-stalled"');
  expect((JSON.parse(await text('/api/v1/findings')) as Report).findings).not.toEqual([]);
  expect(readdirSync(program.home)).toEqual([]);

  expect(await program.stop('SIGTERM')).toBe(0);
  // Every log line must be JSON at info or warning level. A file missing from the package would log a stack
  // trace, even if the page still loads.
  for (const line of log()) expect(line).toMatch(/^\{"level":[34]0,.*\}$/);
}

export async function expectToCheck(bin: string) {
  const b = builderFor('2.8', Date.now);
  const items = [...b.flux(), b.automation('web', { ran: '11h' })];
  const folder = scratch({
    'dump.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  });
  const program = start(bin, 'check', '-f', join(folder, 'dump.json'));
  expect(await program.exited, program.output()).toBe(1);
  expect(program.output()).toContain('automation-stalled');
}
