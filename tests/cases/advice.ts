import { CURRENT, times, type Case } from '../support/cases';
import type { Build } from '../support/manifests';
import { counting, flat, type Signal } from '../support/signals';
import { delivered, routed } from '../support/webhooks';

const every = (interval: string, more = {}) => ({ spec: { interval, ...more } });
const named = (amount: number, prefix: string) =>
  Array.from({ length: amount }, (_, index) => `${prefix}-${index}`);
const WEB_IMAGE = { spec: { image: 'REGISTRY.example.com:443/web' } };
const SHOP = { 'tagtrail.dev/owner': 'shop' };
const GIT_TIMEOUT = {
  reason: 'GitOperationFailed',
  message: "unable to clone 'ssh://git@git.example.com/config.git': context deadline exceeded",
};
const RATE_LIMIT = {
  reason: 'ReadOperationFailed',
  message: 'scan failed: unexpected status code 429 Too Many Requests',
};
const hourly = (b: Build, options = {}) => b.automation('web', { interval: '1h', ...options });
const advice = (cases: Case[]) => cases.map((each): Case => ({ topic: 'advice', ...each }));

export const intervalTooShortCases = advice([
  {
    name: 'an automation at 1m',
    objects: (b) => [...b.flux(), b.automation()],
    expected: ['info interval-too-short web'],
    says: [
      'Git operations a day would go from 1,440 to 24',
      'New tags are still picked up immediately',
      'can take up to 1h, unless you press Reconcile',
    ],
  },
  {
    name: 'quiet for an automation at 10m, and for one that is suspended',
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { interval: '10m' }),
      b.automation('paused', { spec: { suspend: true } }),
    ],
    expected: [],
  },
  {
    name: 'a large fleet at 1m gets advice for its automations, but not for its repositories',
    versions: ['2.4'],
    objects: (b) => [
      ...routed(b, { tag: 'v1.4.0' }),
      ...b.automations(19),
      ...named(52, 'app').map((name) => b.repository(name, every('1m'))),
      ...named(51, 'app').map((name) => b.policy(name)),
      ...named(9, 'app').map((name) =>
        b.receiver(name, { spec: { resources: [{ kind: 'ImageRepository', name }] } }),
      ),
    ],
    expected: times(19, 'info interval-too-short team'),
  },
  {
    name: 'a short scan interval behind a Receiver that fires',
    versions: CURRENT,
    objects: (b) => [...routed(b), b.receiver(), delivered(b, b.repository('web', every('1m')))],
    expected: ['info interval-too-short web'],
    says: ['"interval":"1h","timeout":"1m"'],
  },
  {
    name: 'quiet for a short scan interval behind a Receiver that last fired months ago',
    versions: CURRENT,
    objects: (b) => [
      ...routed(b),
      b.receiver(),
      delivered(b, b.repository('web', every('1m')), '2400h'),
    ],
    expected: [],
  },
  {
    name: 'quiet for a short scan interval behind a Receiver that fired once and is now broken',
    versions: CURRENT,
    objects: (b) => [...routed(b), b.receiver('registry', { spec: { suspend: true } })],
    expected: [],
  },
  {
    name: 'a short scan interval under a rate limit is doing harm',
    objects: (b) => [...b.flux(), b.repository('web', { failure: RATE_LIMIT })],
    expected: ['warning interval-too-short web'],
  },
]);

export const intervalTooLongCases = advice([
  {
    name: 'a long scan interval behind a Receiver that has not fired',
    versions: CURRENT,
    objects: (b) => [...routed(b), b.receiver(), b.repository('web', every('1h')), b.policy()],
    expected: ['info interval-too-long web'],
    says: ['notice a push within 5m instead of 1h', 'has not delivered a webhook recently'],
  },
  {
    name: 'quiet for a long scan interval behind a Receiver that has fired',
    versions: CURRENT,
    objects: (b) => [
      ...routed(b),
      b.receiver(),
      delivered(b, b.repository('web', every('1h'))),
      b.policy(),
    ],
    expected: [],
  },
  {
    name: 'a long interval on the Git repository that delivers the commits',
    versions: CURRENT,
    objects: (b) => [
      ...routed(b),
      b.receiver(),
      delivered(b, b.repository('web', every('1h'))),
      b.policy(),
      hourly(b),
      b.git('config', every('30m')),
      b.kustomization(),
    ],
    expected: ['info interval-too-long config'],
  },
]);

export const timeoutTooTightCases = advice([
  {
    name: 'a short Git timeout that runs fail on',
    objects: (b) => [
      ...b.flux(),
      b.git('config', { spec: { timeout: '15s' } }),
      hourly(b, { failure: GIT_TIMEOUT }),
    ],
    expected: ['warning timeout-too-tight config'],
  },
  {
    name: 'quiet when runs exceed the default timeout, which suggests a problem with the host',
    objects: (b) => [...b.flux(), hourly(b, { failure: GIT_TIMEOUT })],
    expected: [],
  },
]);

export const duplicateScanCases = advice([
  {
    name: 'quiet for a duplicate that a policy with no status may be using by label',
    objects: (b) => [
      ...b.flux(),
      b.repository('a', { spec: { image: 'registry.example.com/web', interval: '10m' } }),
      b.repository('web', {
        spec: {
          interval: '10m',
          accessFrom: { namespaceSelectors: [{ matchLabels: { team: 'a' } }] },
        },
      }),
      b.policy('web', {
        namespace: 'other',
        status: false,
        spec: { imageRepositoryRef: { name: 'web', namespace: 'apps' } },
      }),
    ],
    expected: [],
  },
  {
    name: "one image scanned from two of an owner's namespaces, in two spellings",
    objects: (b) => [
      ...b.flux(),
      b.repository('web', { labels: SHOP }),
      b.repository('web', { ...WEB_IMAGE, namespace: 'other', labels: SHOP }),
      b.policy('web', { namespace: 'other', labels: SHOP }),
      b.receiver('git', { spec: { resources: [{ kind: 'GitRepository', name: 'config' }] } }),
    ],
    expected: ['info duplicate-scan web'],
    says: ['Point other/web at apps/web', 'accessFrom'],
  },
  {
    name: 'quiet when tenants may not share a scan',
    objects: (b) => [
      ...b.flux({}, { args: ['--no-cross-namespace-refs'] }),
      b.repository('web', { labels: SHOP }),
      b.repository('web', { namespace: 'other', labels: SHOP }),
    ],
    expected: [],
  },
  {
    name: 'quiet when two scans of an image see different tags',
    objects: (b) => [
      ...b.flux(),
      b.repository(),
      b.repository('stable', { spec: { ...WEB_IMAGE.spec, exclusionList: ['-rc'] } }),
    ],
    expected: [],
  },
]);

export const adviceCases = [
  ...intervalTooShortCases,
  ...intervalTooLongCases,
  ...timeoutTooTightCases,
  ...duplicateScanCases,
];

const measured = (values: Signal['values']): Signal[] => [
  { controller: 'image-automation-controller', span: '2h', values },
  { controller: 'image-reflector-controller', span: '2h' },
];
const runsOf = (seconds: number) =>
  measured({ runs: counting(1 / 30), runSeconds: counting(seconds / 30) });

/** The advice cases that need controller metrics. */
export const measuredAdviceCases = advice([
  {
    name: 'short intervals on a throttled controller are doing harm',
    versions: ['2.2'],
    objects: (b) => [
      ...b.flux(),
      b.git('config', { spec: { timeout: '2m' } }),
      ...b.automations(30),
    ],
    signals: measured({
      periods: counting(10),
      throttledPeriods: counting(7),
      cpuSeconds: counting(0.98),
      busyWorkers: flat(2),
    }),
    expected: times(30, 'warning interval-too-short team'),
    says: ['1,440 clones a day', 'short of CPU'],
  },
  {
    name: 'runs that use most of their timeout',
    versions: CURRENT,
    objects: (b) => [...b.flux(), hourly(b)],
    signals: runsOf(50),
    expected: ['info timeout-too-tight config'],
    says: ['"timeout":"2m"', 'Measured: run time'],
  },
  {
    name: 'quiet for runs that use half of their timeout',
    versions: CURRENT,
    objects: (b) => [...b.flux(), hourly(b)],
    signals: runsOf(30),
    expected: [],
  },
]);
