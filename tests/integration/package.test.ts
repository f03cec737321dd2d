// Packs the current build into a tarball, installs it outside the checkout, and tests the installed copy.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { stub } from '../lab/http-stub';
import { expectToCheck, expectToServe, npm } from '../lab/installed';
import { freePort, launch, until } from '../lab/processes';
import { scratch } from '../support/scratch';

const folder = mkdtempSync(join(tmpdir(), 'tagtrail-package-'));
const bin = join(folder, 'node_modules', '.bin', 'tagtrail');
let packed: { filename: string; size: number; files: { path: string }[] };

beforeAll(async () => {
  const report = await npm('.', 'pack', '--json', '--pack-destination', folder);
  [packed] = Object.values(JSON.parse(report)) as [typeof packed];
  writeFileSync(join(folder, 'package.json'), '{}');
  // Link to the checkout's better-sqlite3, because compiling it again takes minutes.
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

it('serves the demo when there is no kubeconfig, says so, and stores nothing', () =>
  expectToServe(bin));

it('includes the licence of each bundled package', () => {
  const notices = readFileSync(
    join(folder, 'node_modules/tagtrail/dist/THIRD-PARTY-NOTICES.txt'),
    'utf8',
  );
  for (const name of [
    'next',
    'react-dom',
    'recharts',
    'd3-scale',
    'zod',
    '@kubernetes/client-node',
    '@fontsource-variable/inter',
  ])
    expect(notices).toContain(`\n${name} `);
  expect(notices).not.toContain('\nvitest ');
});

it('checks a dump', () => expectToCheck(bin));

/** Starts the packaged server on a cluster that is down, which is much quicker than starting the demo. */
async function serve(auth: string) {
  const apiServer = await stub((_, response) => response.writeHead(503).end());
  onTestFinished(apiServer.stop);
  const config = JSON.stringify({
    'current-context': 'down',
    clusters: [{ name: 'down', cluster: { server: apiServer.url } }],
    contexts: [{ name: 'down', context: { cluster: 'down' } }],
  });
  const args = ['--auth', auth, '--kubeconfig', join(scratch({ config }), 'config')];
  const port = await freePort();
  const env = { NODE_ENV: 'test', PATH: process.env.PATH, HOME: scratch() } as const;
  const program = launch(bin, ['serve', '--port', String(port), ...args], env);
  onTestFinished(async () => void (await program.stop()));
  const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`, { redirect: 'manual' });
  await until('the server', async () => (await get('/healthz')).ok);
  return get;
}

it('links the icons and the manifest from its pages, and allows the manifest', async () => {
  const get = await serve('none');
  const page = await get('/');
  expect(page.headers.get('content-security-policy')).toContain("manifest-src 'self'");
  const html = await page.text();
  const links = [...html.matchAll(/<link rel="(?:manifest|[\w-]*icon)" href="(.*?)"/g)];
  expect(new Set(links.map(([, path]) => path))).toEqual(
    new Set(['/manifest.webmanifest', '/favicon.ico', '/icon.svg', '/apple-touch-icon.png']),
  );

  const manifest = await get('/manifest.webmanifest');
  expect(manifest.headers.get('content-type')).toContain('application/manifest+json');
  const { icons } = (await manifest.json()) as { icons: { src: string; type: string }[] };
  expect(icons).toHaveLength(4);
  for (const { src, type } of icons)
    expect((await get(src)).headers.get('content-type')).toBe(type);
});

it('serves every file of public/ without sign-in, and no path that only resembles one', async () => {
  const get = await serve('token');

  for (const name of readdirSync('public')) {
    const body = Buffer.from(await (await get(`/${name}`)).arrayBuffer());
    expect(body.equals(readFileSync(join('public', name))), name).toBe(true);
  }
  expect(await (await get('/robots.txt')).text()).toBe('User-agent: *\nDisallow: /\n');
  for (const path of ['/', '/icon-1.png', '/robots.txt/apps', '/apps/icon.svg'])
    expect((await get(path)).status, path).toBe(303);
});
