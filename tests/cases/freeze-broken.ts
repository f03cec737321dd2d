import { MODERN, type Case } from '../support/cases';
import { chain, IMAGE, type Parts } from '../support/chain';
import { frozen } from '../support/fleet';

type Options = { parts: Parts; frozenFor: string; environment?: string; says?: string[] };

const BROKEN = ['warning freeze-broken web'];

/** A workload in prod whose spec changed ten minutes ago, and whose automation is part of a freeze. */
function changedWorkload(
  name: string,
  expected: string[],
  { parts, frozenFor, environment = 'prod', says }: Options,
): Case {
  return {
    name,
    topic: 'chain',
    objects(b) {
      const managedFields = [
        { manager: 'kustomize-controller', time: b.ago('10m'), fieldsV1: { 'f:spec': {} } },
      ];
      return chain(b, {
        automation: { spec: { suspend: true } },
        workload: { namespace: 'shop-prod' },
        ...parts,
      }).map((each) =>
        each.kind === 'ImageUpdateAutomation'
          ? frozen(b, each, environment, frozenFor)
          : { ...each, metadata: { ...each.metadata, managedFields } },
      );
    },
    versions: MODERN,
    expected,
    says,
  };
}

export const freezeBrokenCases: Case[] = [
  changedWorkload(
    'a tag was committed just before the freeze, and deployed after it began',
    BROKEN,
    {
      parts: { selected: '12m' },
      frozenFor: '11m',
      says: [
        '"summary":"Deployment shop-prod/web was updated to 1.1.0 while prod is frozen."',
        'committed before the freeze began',
      ],
    },
  ),
  changedWorkload('the automation is running again during the freeze', BROKEN, {
    parts: { selected: '10m', automation: {} },
    frozenFor: '1h',
    says: ['is running again'],
  }),
  changedWorkload('quiet for a tag that was deployed before the freeze', [], {
    parts: { selected: '12m' },
    frozenFor: '5m',
  }),
  changedWorkload('quiet for a change to the workload that leaves its tag alone', [], {
    parts: { selected: '9d' },
    frozenFor: '1h',
  }),
  changedWorkload('quiet for a rollback', [], {
    parts: {
      selected: '10m',
      policy: {
        spec: { policy: { semver: { range: '1.1.0' } } },
        status: {
          observedPreviousImage: `${IMAGE}:1.2.0`,
          observedPreviousRef: { name: IMAGE, tag: '1.2.0' },
        },
      },
    },
    frozenFor: '1h',
  }),
  changedWorkload('quiet for a freeze of another environment', [], {
    parts: { selected: '12m' },
    frozenFor: '11m',
    environment: 'staging',
  }),
];
