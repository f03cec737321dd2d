import { afterEach, expect, it, vi } from 'vitest';
import { Signal } from '@/lib/model/tracking/reads';
import { Tasks } from './tasks';

afterEach(() => vi.restoreAllMocks());

/** Creates tasks that each advance a fake clock by their cost when they run. */
function setUp(...costs: number[]) {
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  const [input, ran, tasks] = [new Signal(0), [] as number[], new Tasks(() => undefined)];
  const added = costs.map((cost, index) =>
    tasks.add({ work: () => [(now += cost), input.get()], finish: () => ran.push(index) }),
  );
  const slice = (wait = 0) => {
    now += wait;
    tasks.workUntil(now + 10);
    return ran.splice(0);
  };
  return { input, tasks, added, slice };
}

it('works in slices, oldest first', () => {
  const { slice, tasks } = setUp(4, 4, 4, 4);
  expect([slice(), tasks.hasNew, slice(), tasks.hasNew, tasks.dueAt]).toEqual([
    [0, 1, 2],
    true,
    [3],
    false,
    Infinity,
  ]);
});

it('gives a slow task a cooldown, and reports when the task is next due', () => {
  const { slice, input, tasks } = setUp(0.01, 5);
  slice();
  input.touch();
  expect(slice()).toEqual([0, 1]);
  input.touch();
  expect(slice(5)).toEqual([0]);
  expect(tasks.dueAt).toBeCloseTo(510, 1);
  expect(slice(500)).toEqual([1]);
});

it('runs the task of a changed object first, even during its cooldown', () => {
  const { slice, input, tasks, added } = setUp(0, 0, 5);
  slice();
  input.touch();
  slice();
  input.touch();
  tasks.prioritize(added[2]!);
  const order = slice();
  expect([order[0], order.length]).toEqual([2, 3]);
});
