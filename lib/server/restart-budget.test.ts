import { expect, it } from 'vitest';
import type { ActionOutcome } from '@/lib/store/audit-store';
import { parseDuration } from '@/lib/text/time';
import { AUTO_RESTART_ACTOR, checkRestartBudget } from './restart-budget';

const auto = (age: string, outcome: ActionOutcome = 'succeeded') => ({
  at: -parseDuration(age)!,
  actor: AUTO_RESTART_ACTOR,
  outcome,
});
const person = (age: string, outcome: ActionOutcome = 'succeeded') => ({
  ...auto(age, outcome),
  actor: 'operator',
});
const hourly = (amount: number) =>
  Array.from({ length: amount }, (_, index) => auto(`${amount - index}h`));
const NO_HELP = { givenUp: 'the last two automatic restarts did not help' };

it.each([
  ['goes ahead the first time', [], 'go'],
  ['waits 15 minutes after its own restart', [auto('14m59s')], 'wait'],
  ['waits after one that the cluster refused', [auto('1m', 'denied')], 'wait'],
  ['waits after a person’s restart', [person('5m')], 'wait'],
  ['does not wait after a person’s refused one', [person('5m', 'denied')], 'go'],
  ['tries once more after one that did not help', [auto('15m', 'failed')], 'go'],
  [
    'gives up after two that did not help',
    [auto('20m', 'no-answer'), auto('3m', 'failed')],
    NO_HELP,
  ],
  [
    'starts again once a person has restarted it',
    [auto('2h', 'failed'), auto('1h', 'failed'), person('30m')],
    'go',
  ],
  ['makes a sixth in a day', hourly(5), 'go'],
  [
    'gives up instead of restarting a seventh time in a day',
    hourly(6),
    { givenUp: 'the limit of 6 automatic restarts in 24 hours was reached' },
  ],
])('%s', (_, restarts, budget) => expect(checkRestartBudget(restarts, 0)).toEqual(budget));
