import type { Case } from '../support/cases';

const down = (cause: string, name = 'image-automation-controller') =>
  `critical controller-down/${cause} ${name}`;

export const controllerDownCases: Case[] = [
  {
    name: 'both image controllers went away in a new bootstrap',
    objects: (b) => [...b.controller('source-controller'), b.git(), b.automation(), b.repository()],
    expected: [down('missing'), down('missing', 'image-reflector-controller')],
    says: ['--components-extra'],
  },
  {
    name: 'quiet about a missing automation controller where no automation exists',
    objects: (b) => [...b.controller('image-reflector-controller'), b.repository(), b.policy()],
    expected: [],
  },
  {
    name: 'quiet when a fresh Lease shows that a controller runs, although its Deployment is not visible',
    objects: (b) => [
      ...b.controller('source-controller'),
      b.controller('image-automation-controller')[1],
      b.automation(),
    ],
    expected: [],
  },
  {
    name: 'a Lease left behind does not hide a missing controller',
    objects: (b) => [
      ...b.controller('source-controller'),
      b.controller('image-automation-controller', { renewed: '2m' })[1],
      b.automation(),
    ],
    expected: [down('missing')],
  },
  {
    name: 'scaled to zero',
    objects: (b) => [...b.flux({ replicas: 0 }), b.automation()],
    expected: [down('scaled-to-zero')],
    says: ['--replicas=1'],
  },
  {
    name: 'no pod for ten minutes',
    objects: (b) => [...b.flux({ unavailable: '10m' }), b.automation()],
    expected: [down('unavailable')],
  },
  {
    name: 'quiet while a pod is being replaced',
    objects: (b) => [...b.flux({ unavailable: '40s', renewed: '40s' }), b.automation()],
    expected: [],
  },
  {
    name: 'its pod runs, but nobody renews the Lease',
    objects: (b) => [...b.flux({ renewed: '4m' }), b.automation('web', { ran: '4m' })],
    expected: [down('no-leader')],
  },
  {
    name: 'quiet during a change of leader',
    objects: (b) => [...b.flux({ renewed: '50s' }), b.automation('web', { ran: '50s' })],
    expected: [],
  },
  {
    name: 'quiet for a standby replica',
    objects: (b) => [...b.flux({ replicas: 2 }), b.automation()],
    expected: [],
  },
  {
    name: 'Flux is installed in a namespace other than flux-system',
    objects: (b) => [
      ...b.flux({ namespace: 'gitops', renewed: '4m' }, { namespace: 'gitops' }),
      b.automation('web', { ran: '4m' }),
    ],
    expected: [down('no-leader')],
    says: ['-n gitops'],
  },
  {
    name: 'another Flux controller counts only if an update passes through it',
    objects: (b) => [
      ...b.flux(),
      b.automation(),
      ...b.controller('source-controller', { replicas: 0 }),
      ...b.controller('helm-controller', { replicas: 0 }),
    ],
    expected: [down('scaled-to-zero', 'source-controller')],
  },
];
