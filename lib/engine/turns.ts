// All monitors share one thread with the requests. They take turns, so that a request does not wait for all of them.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { clamp } from 'es-toolkit';
import pLimit from 'p-limit';

/** The limits, in milliseconds, on how long turns follow each other before requests are served. */
const SHORTEST_BUDGET = 10;
const LONGEST_BUDGET = 50;

const oneAtATime = pLimit(1);
let budget = SHORTEST_BUDGET;

/**
 * Turns get as much time as the requests just took. With one turn between two rounds of requests, many clusters would
 * fall further behind with each client that keeps asking for a change.
 */
export function takeTurn(work: () => void): void {
  void oneAtATime(async () => {
    const startedAt = performance.now();
    work();
    const endedAt = performance.now();
    budget -= endedAt - startedAt;
    if (budget > 0 && oneAtATime.pendingCount > 0) return;
    await yieldToOthers();
    budget = clamp(performance.now() - endedAt, SHORTEST_BUDGET, LONGEST_BUDGET);
  });
}
