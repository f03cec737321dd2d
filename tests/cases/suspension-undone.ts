import { revisionOf } from '@/lib/demo/flux-builders';
import type { Case } from '../support/cases';
import { OLD, ownedBy } from '../support/chain';
import type { Build, Manifest } from '../support/manifests';

export const SUSPEND_FIELD = { 'f:spec': { 'f:suspend': {} } };

/** Simulates Tagtrail suspending an object a minute ago, although `applier` had declared it not suspended. */
export function suspendedAgainstGit(
  b: Build,
  applier: string,
  object: Manifest,
  field: object,
  more = {},
): Manifest {
  const managedFields = [
    { manager: applier, time: b.ago('1h'), fieldsV1: { 'f:spec': {} } },
    { manager: 'tagtrail', time: b.ago('1m'), fieldsV1: field },
  ];
  const annotations = {
    'tagtrail.dev/suspend-in-git': b.ago('1m'),
    'tagtrail.dev/suspended-by': 'ada',
    ...more,
  };
  return { ...object, metadata: { ...object.metadata, annotations, managedFields } } as Manifest;
}

function afterFetch(name: string, age: string, expected: string[]): Case {
  return {
    name,
    objects: (b) => [
      ...b.flux(),
      b.git('config', {
        status: { artifact: { revision: revisionOf(OLD), lastUpdateTime: b.ago(age) } },
      }),
      b.kustomization('apps'),
      suspendedAgainstGit(
        b,
        'kustomize-controller',
        b.automation('web', { labels: ownedBy('apps'), spec: { suspend: true } }),
        SUSPEND_FIELD,
      ),
    ],
    expected: ['info suspended web', ...expected],
  };
}

export const suspensionUndoneCases: Case[] = [
  afterFetch('Git declared suspend: false before the suspension, and has not changed', '5m', [
    'warning suspension-undone/next-apply web',
  ]),
  afterFetch(
    'quiet when a commit fetched after the suspension may have removed the setting',
    '10s',
    [],
  ),
];
