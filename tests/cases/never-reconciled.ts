import type { Case } from '../support/cases';

const NEW = { status: false } as const;

export const neverReconciledCases: Case[] = [
  {
    name: 'quiet for the first five minutes',
    age: '4m',
    objects: (b) => [...b.flux(), b.automation('web', NEW)],
    expected: [],
  },
  {
    name: 'each kind is ignored by a healthy controller',
    age: '6m',
    objects: (b) => [
      ...b.flux(),
      b.automation('a', NEW),
      b.repository('b', NEW),
      b.policy('c', NEW),
    ],
    expected: [
      'warning never-reconciled a',
      'warning never-reconciled b',
      'warning never-reconciled c',
    ],
  },
  {
    name: 'the controller watches only its own namespace',
    age: '6m',
    objects: (b) => [
      ...b.flux({ args: ['--watch-all-namespaces=false'] }),
      b.automation('web', NEW),
    ],
    expected: ['warning never-reconciled/unwatched web'],
    says: ['only namespace flux-system'],
  },
  {
    name: 'no shard selects its labels',
    age: '6m',
    objects: (b) => [
      ...b.flux({}, { args: ['--watch-label-selector=!shard'] }),
      b.repository('web', { ...NEW, labels: { shard: 'one' } }),
    ],
    expected: ['warning never-reconciled/unwatched web'],
  },
  {
    name: 'its controller is down',
    age: '6m',
    objects: (b) => [...b.flux({ replicas: 0 }), b.automation('web', NEW)],
    expected: [
      'critical controller-down/scaled-to-zero image-automation-controller',
      'warning never-reconciled/controller-down web',
    ],
  },
  {
    name: 'quiet while a controller that has just started catches up',
    age: '1h',
    objects: (b) => [...b.flux({ elected: '1m' }), b.automation('web', NEW)],
    expected: [],
  },
  {
    name: 'an object that was created suspended is reported only as suspended',
    age: '1h',
    objects: (b) => [...b.flux(), b.automation('web', { ...NEW, spec: { suspend: true } })],
    expected: ['info suspended web'],
  },
];
