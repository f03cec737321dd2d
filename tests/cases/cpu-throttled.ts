import { CURRENT, times, type Case } from '../support/cases';
import { running } from '../support/pods';
import { counting, NO_CADVISOR, type Signal } from '../support/signals';
import { looping } from './helm-release-stuck';

const HELM = 'helm-controller';
const THROTTLED = `warning cpu-throttled ${HELM}`;

function cpu(name: string, values: Signal['values'], expected: string[], says?: string[]): Case {
  return {
    name,
    versions: CURRENT,
    objects: (b) => running(b, HELM, { limits: { cpu: '200m', memory: '256Mi' } }),
    signals: [{ controller: HELM, span: '1h', values }],
    expected,
    says,
  };
}

export const cpuThrottledCases: Case[] = [
  {
    name: 'a helm-controller that is short of CPU and memory, with four charts in a failing loop',
    versions: CURRENT,
    objects: (b) => [
      ...running(b, HELM, {
        tag: 'v1.3.0',
        limits: { cpu: '200m', memory: '256Mi' },
        elected: '6h',
        pod: {
          started: '6h',
          restarts: 7,
          ended: { reason: 'OOMKilled', exitCode: 137, ago: '6h', startedAgo: '15h' },
        },
      }),
      ...[0, 1, 2, 3].map((index) => looping(b, `chart-${index}`, 40)),
    ],
    signals: [
      {
        controller: HELM,
        span: '6h',
        memory: (hours) => 90 + 18 * hours,
        values: {
          periods: counting(10),
          throttledPeriods: counting(7),
          cpuSeconds: counting(0.19),
        },
      },
    ],
    expected: [
      `critical memory-growth ${HELM}`,
      `warning controller-restarting/oom-killed ${HELM}`,
      THROTTLED,
      ...times(4, 'warning helm-release-stuck/retry-loop chart'),
    ],
    says: [
      '18 MiB an hour',
      'limit in about 3 hours',
      'Likely source',
      'apps/chart-3',
      'Fixed in 1.5.5',
      'throttled in 70%',
    ],
  },
  cpu('light throttling is quiet', { periods: counting(10), throttledPeriods: counting(1) }, []),
  cpu(
    'an idle controller throttled in its few periods is quiet',
    { periods: counting(0.4), throttledPeriods: counting(0.2) },
    [],
  ),
  cpu(
    'one burst is quiet',
    { periods: counting(10), throttledPeriods: (_, left) => Math.max(0.12 - left, 0) * 36_000 },
    [],
  ),
  cpu(
    'without cAdvisor, running at the limit is reported as likely throttling',
    { ...NO_CADVISOR, cpuSeconds: counting(0.195) },
    [THROTTLED],
    ['most likely throttled'],
  ),
  cpu(
    'without cAdvisor, half the limit is quiet',
    { ...NO_CADVISOR, cpuSeconds: counting(0.1) },
    [],
  ),
];
