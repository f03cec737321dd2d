import { setImmediate } from 'node:timers/promises';
import { countBy } from 'es-toolkit';
import { expect, onTestFinished, test, vi } from 'vitest';

/** Queues 40 turns, and returns the most that ran between two rounds of requests. Times are simulated. */
async function countTurnsInARow(turnTime: number, requestTime: number) {
  vi.resetModules();
  const { takeTurn } = await import('./turns');
  let [now, round] = [0, 0];
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const rounds: number[] = [];
  for (let turn = 0; turn < 40; turn += 1)
    takeTurn(() => {
      now += turnTime;
      rounds.push(round);
    });
  while (rounds.length < 40) {
    await setImmediate();
    now += requestTime;
    round += 1;
  }
  return Math.max(...Object.values(countBy(rounds, (each) => each)));
}

test.each([
  ['short turns follow each other for 10 ms', 1, 0, 10],
  ['requests are served after each long turn', 10, 0, 1],
  ['turns get as much time as the requests took', 2, 30, 15],
  ['requests wait for at most 50 ms of turns', 5, 500, 10],
])('%s', async (_, turnTime, requestTime, expected) => {
  expect(await countTurnsInARow(turnTime, requestTime)).toBe(expected);
});
