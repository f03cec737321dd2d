import { expect, it, vi } from 'vitest';
import { cached } from './cached';
import { Clock } from './clock';
import { TrackedMap } from './tracked-map';

it('computes again only when an entry that it read has changed', () => {
  const table = new TrackedMap<string, number>().set('a', 1).set('b', 2);
  const compute = vi.fn((map: Map<string, number>) => [map.get('a'), map.get('c')]);
  const get = cached(compute);
  get(table);
  table.set('b', 3);
  expect([get(table), compute.mock.calls.length]).toEqual([[1, undefined], 1]);
  table.set('c', 4);
  expect(get(table)).toEqual([1, 4]);
  table.delete('a');
  expect(get(table)).toEqual([undefined, 4]);
});

it('throws for every reader until its input is fixed', () => {
  const table = new TrackedMap<string, string>().set('a', '1');
  const get = cached((map: Map<string, string>): unknown => JSON.parse(map.get('a')!));
  expect(get(table)).toBe(1);
  table.set('a', '{');
  expect(() => get(table)).toThrow(SyntaxError);
  expect(() => get(table)).toThrow(SyntaxError);
  table.set('a', '2');
  expect(get(table)).toBe(2);
});

it('recomputes a deadline check when the deadline passes, and not before', () => {
  const clock = new Clock(0);
  const compute = vi.fn((own: Clock) => own.hasPassed(5500));
  const get = cached(compute);
  const at = (time: number) => {
    clock.time = time;
    clock.tick();
    return get(clock);
  };
  expect([at(1000), at(4000), compute.mock.calls.length]).toEqual([false, false, 1]);
  expect([at(5200), at(5500), at(5501)]).toEqual([false, false, true]);
});
