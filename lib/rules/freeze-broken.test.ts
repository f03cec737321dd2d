import { expect, it } from 'vitest';
import { NOW, reportOn } from '@/tests/support/cases';
import { chain, type Parts } from '@/tests/support/chain';
import { frozen } from '@/tests/support/fleet';
import { builderFor } from '@/tests/support/manifests';

const b = builderFor('2.8', () => NOW);

/** Returns the freeze-broken findings for a workload in prod whose spec changed ten minutes ago. */
function broken(parts: Parts, environment: string, frozenFor: string) {
  const managedFields = [
    { manager: 'kustomize-controller', time: b.ago('10m'), fieldsV1: { 'f:spec': {} } },
  ];
  const manifests = chain(b, {
    automation: { spec: { suspend: true } },
    ...parts,
    workload: { namespace: 'shop-prod', ...parts.workload },
  }).map((each) =>
    each.kind === 'ImageUpdateAutomation'
      ? frozen(b, each, environment, frozenFor)
      : { ...each, metadata: { ...each.metadata, managedFields } },
  );
  return reportOn(manifests).findings.filter(({ code }) => code === 'freeze-broken');
}

it('warns of a tag that was on its way when the freeze began', () => {
  expect(broken({ selected: '12m' }, 'prod', '11m')).toMatchObject([
    {
      severity: 'warning',
      summary: 'Deployment shop-prod/web was updated to 1.1.0 while prod is frozen.',
      fix: { text: expect.stringContaining('committed before the freeze began') },
    },
  ]);
});

it('explains that the automation is running again, when its suspension was undone', () => {
  expect(broken({ selected: '10m', automation: {} }, 'prod', '1h')[0]?.fix.text).toContain(
    'is running again',
  );
});

it.each([
  ['a tag that landed before the freeze', { selected: '12m' }, 'prod', '5m'],
  ['another change to a workload whose tag is old', { selected: '9d' }, 'prod', '1h'],
  ['a freeze of another environment', { selected: '12m' }, 'staging', '11m'],
])('is quiet for %s', (_, parts, environment, frozenFor) => {
  expect(broken(parts, environment, frozenFor)).toEqual([]);
});
