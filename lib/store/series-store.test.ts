import { expect, it } from 'vitest';
import { COARSE_TIER, FINE_TIER, MEDIUM_TIER, ratiosOf } from '@/lib/analysis/series/series';
import { DAY, MINUTE } from '@/lib/text/time';
import { NOW } from '@/tests/support/cases';
import { IN_MEMORY } from './database';
import { Store } from './store';

const KEY = {
  metric: 'goroutines',
  namespace: 'flux-system',
  owner: 'helm-controller',
  pod: 'a',
  queue: '',
} as const;
const minutes = (...values: number[]) =>
  values.map((value, index) => ({ at: NOW + (index + 1) * MINUTE, low: value, high: value }));

function filled() {
  const store = new Store(IN_MEMORY);
  store.series.add('lab', FINE_TIER.step, { ...KEY, points: minutes(5, 2, 9) });
  const read = (step: number, cluster = 'lab') =>
    store.series
      .read(cluster, { namespace: KEY.namespace, name: KEY.owner }, ['goroutines'], {
        from: 0,
        to: Infinity,
        step,
      })
      .flatMap(({ points }) => points);
  return { store, read };
}

it('keeps the lowest and highest value at every resolution, even when polls overlap', () => {
  const { store, read } = filled();
  store.series.add('lab', FINE_TIER.step, { ...KEY, points: minutes(5, 2, 9) });
  expect(read(FINE_TIER.step)).toEqual(minutes(5, 2, 9));
  expect(read(MEDIUM_TIER.step)).toEqual([{ at: NOW + MEDIUM_TIER.step, low: 2, high: 9 }]);
  expect(read(FINE_TIER.step, 'other')).toEqual([]);
});

it('prunes each resolution according to its own retention', async () => {
  const { store, read } = filled();
  const left = [];
  for (const age of [MINUTE, DAY, 8 * DAY, 31 * DAY]) {
    await store.prune(NOW + age, 30 * DAY);
    left.push([FINE_TIER, MEDIUM_TIER, COARSE_TIER].map(({ step }) => read(step).length));
  }
  expect(left).toEqual([
    [3, 1, 1],
    [0, 1, 1],
    [0, 0, 1],
    [0, 0, 0],
  ]);
});

it('gives a mean run time only for steps with runs, and none across a restart', () => {
  expect(
    ratiosOf(minutes(10, 16, 16, 2, 7), minutes(5, 7, 7, 1, 2)).map(({ value }) => value),
  ).toEqual([3, 5]);
});
