import { CURRENT, type Case } from '../support/cases';
import { running } from '../support/pods';
import { flat } from '../support/signals';

const CONTROLLER = 'image-automation-controller';

/** Six automations on a controller whose four workers are all busy with short runs. */
function busyController(name: string, lastRun: string, expected: string[]): Case {
  return {
    name,
    versions: CURRENT,
    objects: (b) => [
      ...running(b, CONTROLLER),
      b.git(),
      ...b.automations(6, { ran: lastRun }),
      b.automation(),
    ],
    signals: [
      {
        controller: CONTROLLER,
        span: '2h',
        values: { longestRun: flat(40), busyWorkers: flat(4), queueDepth: flat(3) },
      },
    ],
    expected,
  };
}

export const queueSaturatedCases: Case[] = [
  busyController('automations are late while every worker is busy', '30m', [
    `warning queue-saturated ${CONTROLLER}`,
  ]),
  busyController('quiet when every worker is busy, but no automation is late', '2m', []),
];
