import { LEGACY, MODERN, times, type Case } from '../support/cases';

const HUNG = 'critical automation-stalled/hung-run web';
const TIMED_OUT = {
  reason: 'GitOperationFailed',
  message: "unable to clone 'ssh://git@git.example.com/config.git': context deadline exceeded",
};
const FAILING = 'warning automation-failing/git-timeout web';
const TWO_MINUTE_TIMEOUT = { spec: { timeout: '2m' } };

export const automationStalledCases: Case[] = [
  {
    name: 'one of thirty has been silent for 11 hours while Ready',
    objects: (b) => [
      ...b.flux(),
      b.git('config', TWO_MINUTE_TIMEOUT),
      ...b.automations(29),
      b.automation('web', { ran: '11h' }),
    ],
    expected: [HUNG],
    says: [
      'for 11h, though Flux still says Ready',
      '10m (1m interval + 4 × 2m Git timeout + 1m margin)',
      'based only on the missed deadline',
      'delete pod -l app=image-automation-controller',
      'Reconciling will not help',
    ],
  },
  {
    name: 'all thirty have been silent for 5 hours while Ready',
    objects: (b) => [
      ...b.flux(),
      b.git('config', TWO_MINUTE_TIMEOUT),
      ...b.automations(30, { ran: '5h' }),
    ],
    expected: times(30, 'critical automation-stalled/workers-exhausted team'),
  },
  {
    name: 'six hung runs do not exhaust ten workers',
    objects: (b) => [
      ...b.flux({ args: ['--concurrent', '10'] }),
      ...b.automations(6, { ran: '5h' }),
    ],
    expected: times(6, 'critical automation-stalled/hung-run team'),
  },
  {
    name: 'more are late than there are workers while another finishes, so the cause is unknown',
    objects: (b) => [...b.flux(), ...b.automations(5, { ran: '20m' }), b.automation()],
    expected: times(5, 'critical automation-stalled team'),
    says: ['very slow queue'],
  },
  {
    name: 'quiet at the deadline',
    objects: (b) => [...b.flux(), b.automation('web', { ran: '6m' })],
    expected: [],
  },
  {
    name: 'a second past the deadline',
    objects: (b) => [...b.flux(), b.automation('web', { ran: '6m1s' })],
    expected: [HUNG],
  },
  {
    name: 'quiet when a long Git timeout explains the silence',
    objects: (b) => [
      ...b.flux(),
      b.git('config', { spec: { timeout: '10m' } }),
      b.automation('web', { ran: '40m' }),
    ],
    expected: [],
  },
  {
    name: 'quiet for a 12h automation that ran 11h ago',
    objects: (b) => [...b.flux(), b.automation('web', { interval: '12h', ran: '11h' })],
    expected: [],
  },
  {
    name: 'quiet for an app with no new tag for months and a policy with an old timestamp',
    objects: (b) => [
      ...b.flux(),
      b.repository(),
      b.policy(),
      b.automation('web', {
        status: { lastPushCommit: 'a'.repeat(40), lastPushTime: b.ago('200d') },
      }),
    ],
    expected: [],
  },
  {
    name: 'quiet for a deliberate pull-request branch',
    objects: (b) => [
      ...b.flux(),
      b.automation('web', {
        spec: {
          git: { commit: { author: { email: 'flux@example.com' } }, push: { branch: 'updates' } },
        },
      }),
    ],
    expected: [],
  },
  {
    name: 'quiet when the applied revision is newer than the last push',
    objects: (b) => [
      ...b.flux(),
      b.automation('web', {
        status: { lastPushCommit: 'a'.repeat(40), lastPushTime: b.ago('1d') },
      }),
      b.kustomization('apps', { status: { lastAppliedRevision: `main@sha1:${'b'.repeat(40)}` } }),
    ],
    expected: [],
  },
  {
    name: 'an unanswered request shows a hang behind a 12h interval',
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { interval: '12h', ran: '2h', requested: '6m' }),
    ],
    expected: [HUNG],
    says: ['has not responded to a reconcile request for 6m'],
  },
  {
    name: 'quiet while a request is within its allowance',
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { interval: '12h', ran: '2h', requested: '4m' }),
    ],
    expected: [],
  },
  {
    name: 'quiet when a run has answered the request',
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { interval: '12h', ran: '2h', requested: '2h', acknowledged: true }),
    ],
    expected: [],
  },
  {
    name: 'a request that an old controller acknowledged before cloning does not prove that the run finished',
    versions: LEGACY,
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { interval: '12h', ran: '2h', requested: '1h', acknowledged: true }),
    ],
    expected: [HUNG],
  },
  {
    name: 'quiet for an acknowledged token from a clock that runs ahead',
    versions: MODERN,
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { interval: '12h', ran: '2h', requested: '1h', acknowledged: true }),
    ],
    expected: [],
  },
  {
    name: 'a run that announced itself and never ended',
    versions: MODERN,
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { interval: '12h', progressing: '20m', requested: '20m' }),
    ],
    expected: [HUNG],
    says: ['The run has hung'],
  },
  {
    name: 'quiet when an old request has only just reached a worker',
    versions: MODERN,
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { interval: '12h', progressing: '30s', requested: '20m' }),
    ],
    expected: [],
  },
  {
    name: 'quiet for an observedPolicies mismatch alone',
    versions: MODERN,
    objects: (b) => [
      ...b.flux(),
      b.repository(),
      b.policy('web', { tag: '2.0.0' }),
      b.automation('web', {
        interval: '12h',
        ran: '2h',
        status: { observedPolicies: { web: { name: 'registry.example.com/web', tag: '1.0.0' } } },
      }),
    ],
    expected: [],
  },
  {
    name: 'quiet for an automation that was just resumed after three days',
    objects: (b) => [...b.flux(), b.automation('web', { ran: '3d', edited: true })],
    expected: [],
  },
  {
    name: 'quiet for the backlog after a controller restart',
    objects: (b) => [
      ...b.flux({ elected: '3m' }),
      ...b.automations(8, { ran: '5h', requested: '2h' }),
    ],
    expected: [],
  },
  {
    name: 'still silent long after a restart',
    objects: (b) => [...b.flux({ elected: '10m' }), b.automation('web', { ran: '5h' })],
    expected: [HUNG],
  },
  {
    name: 'failing, not stalled, while it waits out its backoff',
    objects: (b) => [...b.flux(), b.automation('web', { ran: '19m', failure: TIMED_OUT })],
    expected: [FAILING],
  },
  {
    name: 'silent for longer than any backoff',
    versions: MODERN,
    objects: (b) => [...b.flux(), b.automation('web', { ran: '21m', failure: TIMED_OUT })],
    expected: [HUNG, FAILING],
    says: ['15m longest retry delay'],
  },
  {
    name: 'failing, not stalled, within a longer --max-retry-delay',
    objects: (b) => [
      ...b.flux({ args: ['--max-retry-delay=1h'] }),
      b.automation('web', { ran: '1h', failure: TIMED_OUT }),
    ],
    expected: [FAILING],
  },
  {
    name: 'failing, not stalled, when a run that hung for hours has just ended in an error',
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { ran: '11h', failure: { ...TIMED_OUT, ago: '1s' } }),
    ],
    expected: [FAILING],
  },
  {
    name: 'failing, however old its last run, when repeated failures do not update the status',
    versions: LEGACY,
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { ran: '3d', requested: '1h', acknowledged: true, failure: TIMED_OUT }),
    ],
    expected: [FAILING],
  },
  {
    name: 'failing, not stalled, while its failure Events keep coming',
    versions: LEGACY,
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { ran: '3d', failure: TIMED_OUT }),
      b.event(b.automation(), 'Warning', TIMED_OUT.message, '16m'),
    ],
    expected: [FAILING],
  },
  {
    name: 'its failure Events have stopped',
    versions: LEGACY,
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { ran: '3d', failure: TIMED_OUT }),
      b.event(b.automation(), 'Warning', TIMED_OUT.message, '50m'),
    ],
    expected: [HUNG, FAILING],
  },
  {
    name: 'never stalled when Flux will not requeue it',
    objects: (b) => [
      ...b.flux(),
      b.automation('web', {
        ran: '3d',
        requested: '1h',
        failure: { reason: 'AccessDenied', message: 'blocked', stalled: true },
      }),
    ],
    expected: ['critical automation-failing/access-denied web'],
  },
  {
    name: 'its controller is scaled to zero',
    objects: (b) => [...b.flux({ replicas: 0, renewed: '1h' }), b.automation('web', { ran: '1h' })],
    expected: [
      'critical controller-down/scaled-to-zero image-automation-controller',
      'critical automation-stalled/controller-down web',
    ],
  },
  {
    name: "only the restarted shard's clock starts again",
    objects: (b) => [
      ...b.flux({ args: ['--watch-label-selector=!shard'] }),
      ...b.controller('image-automation-controller', {
        name: 'automation-shard',
        args: ['--watch-label-selector=shard in (one, two)'],
        leaseName: 'image-automation-controller-leader-election-06a00fa8',
        elected: '1m',
      }),
      b.automation('web', { ran: '1h' }),
      b.automation('sharded', { ran: '1h', labels: { shard: 'two' } }),
    ],
    expected: [HUNG],
  },
];
