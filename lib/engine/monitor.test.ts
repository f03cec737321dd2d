import { build } from 'esbuild';
import pino from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { briefly, NOW } from '@/tests/support/cases';
import { chain } from '@/tests/support/chain';
import { connectionTo } from '@/tests/support/fixed-cluster';
import { builderFor } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { NO_STORE } from './engine-store';
import { Monitor } from './monitor';
it('loads neither SQLite nor Next', async () => {
  const entryPoints = ['lib/engine/monitor.ts', 'lib/engine/engine-store.ts'];
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
    outdir: 'unused',
    metafile: true,
  });
  const imported = Object.values(metafile.outputs).flatMap(({ imports }) =>
    imports.map(({ path }) => path),
  );
  expect(imported).toContain('node:crypto');
  expect(imported.filter((path) => /sqlite|^next|^react/.test(path))).toEqual([]);
});

it('finds a stall, with its metrics, and opens an incident without a store', async () => {
  const b = builderFor('2.8', () => NOW);
  const connection = await connectionTo({
    objects: [
      ...chain(b, { automation: { ran: '11h' } }),
      ...running(b, 'image-automation-controller'),
    ],
  });
  const metrics = {
    description: 'a test',
    keepsHistory: false,
    read: async () => ({ series: [], problems: ['No answer.'] }),
  };
  const ignore = () => undefined;
  const monitor = new Monitor(
    { ...connection, metrics },
    {
      store: NO_STORE,
      log: pino({ enabled: false }),
      announce: ignore,
      viewers: () => 0,
      peersOf: () => [],
      onTick: ignore,
    },
  );
  monitor.start();
  onTestFinished(() => monitor.stop());

  await expect
    .poll(() => monitor.current.metrics?.problems, { timeout: 20_000 })
    .toEqual(['No answer.']);
  expect(briefly(monitor.current.findings)).toEqual(['critical automation-stalled/hung-run web']);
  expect(monitor.incidents.recent).toHaveLength(1);
});

it('lets other work run between the long time slices of different clusters', async () => {
  const b = builderFor('2.8', () => NOW);
  let turn = 0;
  let counter = setImmediate(function count() {
    turn += 1;
    counter = setImmediate(count);
  });
  onTestFinished(() => clearImmediate(counter));
  const turnsWithWork: number[] = [];
  const ignore = () => undefined;
  const services = {
    store: NO_STORE,
    log: pino({ enabled: false }),
    announce: ignore,
    onTick: ignore,
    // A monitor asks for its peers once in each time slice. Only short slices may follow each other.
    peersOf: () => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
      turnsWithWork.push(turn);
      return [];
    },
  };
  const connections = await Promise.all([1, 2, 3].map(() => connectionTo({ objects: chain(b) })));
  const monitors = connections.map((connection) => new Monitor(connection, services));
  for (const monitor of monitors) {
    monitor.start();
    onTestFinished(() => monitor.stop());
  }

  await expect.poll(() => monitors.every(({ isReady }) => isReady), { timeout: 20_000 }).toBe(true);
  expect(turnsWithWork).toEqual([...new Set(turnsWithWork)]);
});
