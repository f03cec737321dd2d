// Cases for Flux Operator's input providers, on a cluster that has no image controllers.
import { CURRENT, type Case } from '@/tests/support/cases';
import { IMAGE, workload } from '@/tests/support/chain';
import { MADE_BY_SET, provider, readySince, resourceSet } from '@/tests/support/delivery';
import type { Build } from '@/tests/support/manifests';

const made = (tag: string) => workload({ labels: MADE_BY_SET, image: `${IMAGE}:${tag}` });
const healthy = (b: Build, more = {}) => [
  provider(b, '1.1.0', more),
  resourceSet(b),
  made('1.1.0'),
];
const annotated = (key: string, value: string) => ({
  metadata: { annotations: { [`fluxcd.controlplane.io/${key}`]: value } },
});

const cases: Case[] = [
  ...(['faults', 'chain'] as const).map((topic): Case => ({
    name: `quiet on ${topic} when the tag runs`,
    topic,
    objects: (b) => healthy(b),
    expected: [],
  })),
  {
    name: 'its scan fails',
    objects: (b) =>
      healthy(b, {
        status: readySince(b, '1h', {
          reason: 'ReconciliationFailed',
          message: 'UNAUTHORIZED: authentication required',
        }),
      }),
    expected: ['critical scan-failing/registry-auth web'],
    says: ['has no credentials'],
  },
  {
    name: 'no tag matches, and it says Ready',
    objects: (b) => [provider(b, null), resourceSet(b)],
    expected: ['critical policy-failing/no-matching-tag web'],
    says: ['deletes the objects that it created'],
  },
  {
    name: 'its scan hangs',
    objects: (b) =>
      healthy(b, {
        status: {
          conditions: [
            {
              type: 'Ready',
              status: 'Unknown',
              reason: 'Progressing',
              message: '',
              lastTransitionTime: b.ago('2h'),
            },
          ],
        },
      }),
    expected: ['critical scan-stalled/hung-run web'],
  },
  {
    name: 'quiet within a long interval',
    objects: (b) =>
      healthy(b, { ...annotated('reconcileEvery', '6h'), status: readySince(b, '5h') }),
    expected: [],
  },
  {
    name: 'quiet until its next scheduled run',
    objects: (b) =>
      healthy(b, {
        spec: { schedule: [{ cron: '0 8 * * 1' }] },
        status: { ...readySince(b, '3d'), nextSchedule: { when: '2099-01-01T08:00:00Z' } },
      }),
    expected: [],
  },
  {
    name: 'it is suspended by annotation',
    objects: (b) =>
      healthy(b, { ...annotated('reconcile', 'disabled'), status: readySince(b, '5h') }),
    expected: ['info suspended web'],
    says: ['fluxcd.controlplane.io/reconcile=enabled'],
  },
  {
    name: 'its ResourceSet fails',
    topic: 'chain',
    objects: (b) => [
      provider(b, '1.1.0'),
      resourceSet(b, {
        status: readySince(b, '1h', {
          reason: 'BuildFailed',
          message: 'map has no entry for key tga',
        }),
      }),
      made('1.0.0'),
    ],
    expected: ['warning update-not-deployed/apply-failing web'],
    says: ['no entry for key'],
  },
  {
    name: 'the template leaves the tag out',
    topic: 'chain',
    objects: (b) => [provider(b, '1.1.0'), resourceSet(b), made('1.0.0')],
    expected: ['warning update-not-deployed/workload-behind web'],
    says: ['inputs.tag'],
  },
  {
    name: 'it went back to a lower tag',
    topic: 'chain',
    objects: (b) => [
      provider(b, '1.0.0', { status: readySince(b, '5s') }),
      resourceSet(b),
      made('1.1.0'),
    ],
    expected: ['warning tag-unstable/downgrade web'],
  },
  {
    name: 'no ResourceSet uses it',
    topic: 'chain',
    objects: (b) => [provider(b, '1.1.0'), resourceSet(b, { spec: { inputsFrom: [] } })],
    expected: ['info policy-orphaned/unused web'],
  },
];

export const providerCases = cases.map((each): Case => ({ versions: CURRENT, ...each }));
