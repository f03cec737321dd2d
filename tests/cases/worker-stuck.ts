import { CURRENT, LEGACY, times, type Case } from '../support/cases';
import type { Build } from '../support/manifests';
import { running } from '../support/pods';
import { counting, flat, hungFor, type Signal } from '../support/signals';

const AUTOMATION = 'image-automation-controller';
const STUCK = `critical worker-stuck ${AUTOMATION}`;

const REFLECTOR_STUCK = 'critical worker-stuck image-reflector-controller';

const flux = (b: Build, timeout = '2m') => [
  ...running(b, AUTOMATION),
  b.git('config', { spec: { timeout } }),
];
const load = (values: Signal['values'], more?: Partial<Signal>): Signal[] => [
  { controller: AUTOMATION, span: '12h', values, ...more },
];
const failing = {
  reason: 'ReconciliationFailed',
  message: 'unable to clone: context deadline exceeded',
};

export const workerStuckCases: Case[] = [
  {
    name: 'one automation hangs for 11 hours on a throttled controller',
    objects: (b) => [...flux(b), b.automation('web', { ran: '11h' }), ...b.automations(5)],
    signals: load({
      longestRun: hungFor(11),
      busyWorkers: flat(2),
      periods: counting(10),
      throttledPeriods: counting(6),
      cpuSeconds: counting(0.95),
    }),
    expected: [
      'critical automation-stalled/hung-run web',
      STUCK,
      `warning cpu-throttled ${AUTOMATION}`,
    ],
    says: [
      'one automation for 11h',
      'not just waiting in the queue',
      'Reconciling will not help',
      `delete pod ${AUTOMATION}-0`,
      'No release is known to fix it',
    ],
  },
  {
    name: 'four hung automations hold every worker, and the rest queue behind them',
    objects: (b) => [
      ...flux(b),
      ...b.automations(4, { ran: '5h10m' }, 'hung'),
      ...b.automations(8, { ran: '5h' }),
    ],
    signals: load({
      longestRun: hungFor(5.15),
      busyWorkers: flat(4),
      queueDepth: flat(8),
      cpuSeconds: counting(0.001),
    }),
    expected: [
      ...times(4, 'critical automation-stalled/hung-run hung'),
      ...times(8, 'critical automation-stalled/workers-exhausted team'),
      STUCK,
    ],
    says: ['4 of 4 busy, 8 in the queue', 'so it is waiting behind them'],
  },
  {
    name: 'when all fell due together, none is singled out as hung',
    versions: CURRENT,
    objects: (b) => [...flux(b), ...b.automations(6, { ran: '5h' })],
    signals: load({ longestRun: hungFor(5), busyWorkers: flat(4), queueDepth: flat(2) }),
    expected: [...times(6, 'critical automation-stalled/workers-exhausted team'), STUCK],
    says: ['may be hung or still waiting'],
  },
  {
    name: 'a worker is stuck before a long interval shows any stall',
    versions: CURRENT,
    objects: (b) => [...flux(b), b.automation('web', { interval: '12h', ran: '1h' })],
    signals: load({ longestRun: hungFor(0.2), busyWorkers: flat(1) }),
    expected: [STUCK],
  },
  {
    name: 'a slow queue of short runs is no stall, even in one snapshot',
    versions: CURRENT,
    objects: (b) => [...flux(b), ...b.automations(6, { ran: '30m' }), b.automation()],
    signals: load({ longestRun: flat(40), busyWorkers: flat(4), queueDepth: flat(90) }),
    expected: [`warning queue-saturated ${AUTOMATION}`],
  },
  {
    name: 'a stall beside an idle controller is not called a hung run',
    versions: CURRENT,
    objects: (b) => [...flux(b), b.automation('web', { ran: '1h' })],
    signals: load({}),
    expected: ['critical automation-stalled web'],
    says: ['no worker is busy'],
  },
  {
    name: 'a long run within a long Git timeout is quiet',
    versions: CURRENT,
    objects: (b) => [...flux(b, '10m'), b.automation('web', { ran: '16m' })],
    signals: load({ longestRun: hungFor(0.25), busyWorkers: flat(1) }),
    expected: [],
  },
  {
    name: 'a hang that has ended is quiet',
    versions: CURRENT,
    objects: (b) => [...flux(b), b.automation()],
    signals: load({ longestRun: (hours, left) => (left > 0.05 ? hours * 3600 : 0) }),
    expected: [],
  },
  {
    name: 'the hang of a pod that has been replaced is quiet',
    versions: CURRENT,
    objects: (b) => [
      ...running(b, AUTOMATION, { elected: '2m', pod: { started: '2m' } }),
      b.git(),
      b.automation(),
    ],
    signals: [
      ...load({ longestRun: hungFor(11) }, { pod: `${AUTOMATION}-old`, until: '2m' }),
      ...load({}, { span: '2m' }),
    ],
    expected: [],
  },
  {
    name: 'metrics that stopped an hour ago are a blind spot, not a finding',
    versions: CURRENT,
    objects: (b) => [...flux(b), b.automation()],
    signals: load({ longestRun: hungFor(11) }, { until: '1h' }),
    expected: [],
    isBlind: true,
  },
  {
    name: 'a Helm upgrade that waits out its timeout is quiet',
    versions: CURRENT,
    objects: (b) => [
      ...running(b, 'helm-controller'),
      b.helmRelease('web', { spec: { upgrade: { timeout: '30m' } } }),
    ],
    signals: load(
      { longestRun: hungFor(1), busyWorkers: flat(1) },
      { controller: 'helm-controller', queue: 'helmrelease' },
    ),
    expected: [],
  },
  ...[
    'image-reflector-controller imagerepository',
    'source-controller helmchart',
    'kustomize-controller kustomization',
    'helm-controller helmrelease',
    'notification-controller receiver',
  ].map((pair): Case => {
    const [controller, queue] = pair.split(' ') as [string, string];
    return {
      name: `a worker of ${controller} is stuck`,
      versions: CURRENT,
      objects: (b) => running(b, controller),
      signals: load(
        { longestRun: hungFor(2), busyWorkers: flat(1) },
        { controller, queue, span: '3h' },
      ),
      expected: [`critical worker-stuck ${controller}`],
    };
  }),
  ...(['idle', 'suspended', 'scanning'] as const).map((state): Case => ({
    name: `a day's timeout on a repository that is ${state} ${state === 'scanning' ? 'excuses' : 'does not excuse'} a long scan`,
    versions: CURRENT,
    objects: (b) => [
      ...running(b, 'image-reflector-controller'),
      b.repository('daily', {
        scanned: '12h',
        progressing: state === 'scanning' ? '2h' : undefined,
        spec: { interval: '24h', suspend: state === 'suspended' },
      }),
    ],
    signals: load(
      { longestRun: hungFor(2) },
      { controller: 'image-reflector-controller', queue: 'imagerepository', span: '3h' },
    ),
    expected: {
      idle: [REFLECTOR_STUCK],
      suspended: [REFLECTOR_STUCK, 'info suspended daily'],
      scanning: [],
    }[state],
  })),
  {
    name: 'a failing automation whose count of runs stands still has stalled',
    versions: LEGACY,
    objects: (b) => [...flux(b), b.automation('web', { ran: '5h', failure: failing })],
    signals: load({ runs: flat(40), longestRun: null }),
    expected: [
      'critical automation-stalled/hung-run web',
      'warning automation-failing/git-timeout web',
    ],
    says: ['No run since at least'],
  },
  {
    name: 'a failing automation whose count of runs goes on is only failing',
    versions: LEGACY,
    objects: (b) => [...flux(b), b.automation('web', { ran: '5h', failure: failing })],
    signals: load({ runs: (hours) => Math.floor(hours * 4 - 0.9) + 1 }),
    expected: ['warning automation-failing/git-timeout web'],
  },
];
