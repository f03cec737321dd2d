import { CURRENT, type Case } from '../support/cases';
import type { Build } from '../support/manifests';

const UPGRADE_FAILED = {
  reason: 'UpgradeFailed',
  message: 'Helm upgrade failed for release apps/web: context deadline exceeded',
};

function history({ ago }: Build, status: string, age: string) {
  const times = { firstDeployed: ago('30d'), lastDeployed: ago(age) };
  const chart = {
    chartName: 'web',
    chartVersion: '1.0.0',
    configDigest: 'sha256:0',
    digest: 'sha256:0',
  };
  return [{ name: 'web', namespace: 'apps', version: 8, status, ...times, ...chart }];
}

export function looping(b: Build, name: string, upgradeFailures: number, spec = {}) {
  return b.helmRelease(name, {
    failure: UPGRADE_FAILED,
    spec,
    status: { upgradeFailures, history: history(b, 'failed', '1m') },
  });
}

const pending = (b: Build, age: string, spec = {}) =>
  b.helmRelease('web', {
    progressing: age,
    spec,
    status: { history: history(b, 'pending-upgrade', age) },
  });
const EXHAUSTED = {
  reason: 'RetriesExceeded',
  message: 'Failed to upgrade after 4 attempt(s)',
  stalled: true,
};
const stuck = (cause: string) => [`warning helm-release-stuck/${cause} web`];

const cases: Case[] = [
  {
    name: 'a release left in pending-upgrade',
    objects: (b) => [pending(b, '2h')],
    expected: stuck('pending'),
    says: ['Revision 8, pending-upgrade'],
  },
  {
    name: 'an upgrade within its timeout is quiet',
    objects: (b) => [pending(b, '4m')],
    expected: [],
  },
  {
    name: 'an upgrade within a long timeout is quiet',
    objects: (b) => [pending(b, '40m', { timeout: '1h' })],
    expected: [],
  },
  {
    name: 'an old controller finds the release locked',
    objects: (b) => [
      b.helmRelease('web', {
        failure: {
          reason: 'UpgradeFailed',
          message:
            'Helm upgrade failed: another operation (install/upgrade/rollback) is in progress',
        },
      }),
    ],
    expected: stuck('pending'),
  },
  ...(['1h', '1m'] as const).map((age): Case => ({
    name: `a release that could not be unlocked ${age} ago`,
    objects: (b) => {
      const condition = {
        status: 'False',
        reason: 'PendingRelease',
        message: 'Unlock of Helm release failed',
        lastTransitionTime: b.ago(age),
      };
      return [
        b.helmRelease('web', {
          status: { conditions: ['Ready', 'Released'].map((type) => ({ type, ...condition })) },
        }),
      ];
    },
    expected: age === '1h' ? stuck('pending') : [],
  })),
  {
    name: 'a release that fails again and again',
    objects: (b) => [looping(b, 'web', 40)],
    expected: stuck('retry-loop'),
    says: ['failed 40 times', 'context deadline exceeded'],
  },
  {
    name: 'a release with old failures that now waits for a dependency is not in a retry loop',
    objects: (b) => [
      b.helmRelease('web', {
        failure: { reason: 'DependencyNotReady', message: 'dependency is not ready', ago: '10s' },
        status: { upgradeFailures: 9, history: history(b, 'deployed', '20d') },
      }),
    ],
    expected: [],
  },
  {
    name: 'exhausted retries come before a pending release, since they need a reset',
    objects: (b) => [
      b.helmRelease('web', {
        failure: EXHAUSTED,
        status: { history: history(b, 'pending-upgrade', '2h') },
      }),
    ],
    expected: stuck('retries-exhausted'),
  },
  { name: 'a first retry is quiet', objects: (b) => [looping(b, 'web', 2)], expected: [] },
  {
    name: 'a suspended loop is quiet',
    objects: (b) => [looping(b, 'web', 40, { suspend: true })],
    expected: [],
  },
  {
    name: 'a release that succeeded in the end is quiet',
    objects: (b) => [b.helmRelease('web', { status: { upgradeFailures: 9 } })],
    expected: [],
  },
  {
    name: 'retries are exhausted',
    objects: (b) => [b.helmRelease('web', { failure: EXHAUSTED, status: { upgradeFailures: 6 } })],
    expected: stuck('retries-exhausted'),
    says: ['--reset'],
  },
  {
    name: 'retries are exhausted, in an old controller’s words',
    objects: (b) => [
      b.helmRelease('web', {
        failure: { reason: 'UpgradeFailed', message: 'upgrade retries exhausted' },
      }),
    ],
    expected: stuck('retries-exhausted'),
  },
  {
    name: 'a fix that has just been applied is quiet',
    objects: (b) => [b.helmRelease('web', { failure: EXHAUSTED, edited: true })],
    expected: [],
  },
];

export const helmReleaseStuckCases = cases.map((each) => ({ ...each, versions: CURRENT }));
