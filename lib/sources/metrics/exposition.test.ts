import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { Gauge, Registry } from 'prom-client';
import { expect, it } from 'vitest';
import { METRICS } from '@/lib/analysis/series/catalogue';
import { readExposition } from './exposition';

it('keeps only the wanted series of a real controller', async () => {
  const page = readFileSync('tests/fixtures/recordings/flux-2.9-metrics.txt', 'utf8');
  const queue = { controller: 'imageupdateautomation', name: 'imageupdateautomation' };
  expect(
    await readExposition(
      [page],
      new Set(['go_goroutines', 'process_start_time_seconds', 'workqueue_depth']),
    ),
  ).toEqual([
    { name: 'go_goroutines', labels: {}, value: 86 },
    { name: 'process_start_time_seconds', labels: {}, value: 1_798_193_555.03 },
    { name: 'workqueue_depth', labels: { ...queue, priority: '-100' }, value: 0 },
    { name: 'workqueue_depth', labels: { ...queue, priority: '0' }, value: 2 },
  ]);
});

it('skips comments, longer names and broken lines, and ignores timestamps', async () => {
  const page =
    '# HELP up x\nup_total 1\nup{a="b" 2\nup{a=b} 3\nup\nup{} 4 1700000000\nup {a="b",} 5';
  expect((await readExposition([page], new Set(['up']))).map(({ value }) => value)).toEqual([4, 5]);
});

it('reads back any label value', () =>
  fc.assert(
    fc.asyncProperty(fc.string({ unit: fc.constantFrom(...'a"\\\n{},= n') }), async (value) => {
      const escaped = value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
      expect(await readExposition([`up{a="${escaped}",b="c"} 1\n`], new Set(['up']))).toEqual([
        { name: 'up', labels: { a: value, b: 'c' }, value: 1 },
      ]);
    }),
    { seed: 1 },
  ));

it.each(['2.2', '2.9'])(
  'finds in a controller of Flux %s every series that it should have',
  async (version) => {
    const page = readFileSync(`tests/fixtures/recordings/flux-${version}-metrics.txt`, 'utf8');
    const own = new Set(
      Object.values(METRICS).flatMap(({ name, scope }) =>
        scope === 'container' || scope === 'status' ? [] : [name],
      ),
    );
    expect(new Set((await readExposition([page], own)).map(({ name }) => name))).toEqual(own);
  },
);

it('reads what prom-client wrote, however it is cut into pieces', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a"\\\n{},= n#é\u2028') });
  const value = fc.oneof(fc.double(), fc.constantFrom(Infinity, -Infinity, NaN));
  const samples = fc.uniqueArray(fc.record({ text, value }), { selector: (each) => each.text });
  return fc.assert(
    fc.asyncProperty(samples, fc.integer({ min: 1, max: 40 }), async (written, size) => {
      const labelNames = ['a', 'b'];
      const registers = [new Registry()];
      const gauge = new Gauge({ name: 'up', help: 'up 1\nup 2', labelNames, registers });
      // The Prometheus text format writes -0 as 0, so the two count as equal.
      const expected = written.map((each, index) => ({
        name: 'up',
        labels: { a: each.text, b: String(index) },
        value: each.value + 0,
      }));
      for (const each of expected) gauge.set(each.labels, each.value);
      const pieces = (await registers[0]!.metrics()).match(new RegExp(`[^]{1,${size}}`, 'g'))!;
      expect(await readExposition(pieces, new Set(['up']))).toEqual(expected);
    }),
    { seed: 1 },
  );
});

it('ignores a sample that is cut off before its value', () =>
  fc.assert(
    fc.asyncProperty(fc.string({ unit: fc.constantFrom(...'1 },=') }), async (label) => {
      const line = `up{a="${label}",b="2"} `;
      for (let end = 0; end <= line.length; end += 1)
        expect(await readExposition([line.slice(0, end)], new Set(['up']))).toEqual([]);
    }),
    { seed: 1, numRuns: 50 },
  ));
