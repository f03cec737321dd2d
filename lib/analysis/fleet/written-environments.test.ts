import { expect, it } from 'vitest';
import type { Markers } from '@/lib/analysis/markers/marker';
import { all } from '@/lib/model/snapshot';
import { buildDatedDump } from '@/lib/sources/dump/evaluate-dump';
import { NOW, parseAll } from '@/tests/support/cases';
import { manifestText, ownedBy, policyOf, workload } from '@/tests/support/chain';
import { markersOf } from '@/tests/support/files';
import { builderFor } from '@/tests/support/manifests';
import { environmentsWrittenBy } from './written-environments';

const b = builderFor('2.8', () => NOW);

/** Two automations select the same policy, and each writes to its own repository. */
function environmentsByAutomation(markers: Markers) {
  const objects = parseAll([
    b.git('config'),
    b.git('other', { spec: { url: 'https://git.example.com/other.git' } }),
    b.repository('web'),
    policyOf(b, {}),
    b.automation('first'),
    b.automation('second', { spec: { sourceRef: { kind: 'GitRepository', name: 'other' } } }),
    workload({ namespace: 'web-prod', labels: ownedBy('apps') }),
  ]);
  const { snapshot } = buildDatedDump(objects, NOW, []);
  const context = { snapshot, memory: null, markers };
  return Object.fromEntries(
    all(snapshot, 'ImageUpdateAutomation').map((each) => [
      each.name,
      environmentsWrittenBy(context, each),
    ]),
  );
}

it('rules an automation out only if its repository was read and has no marker for the policy', async () => {
  const withMarker = await markersOf({ 'apps/web.yaml': manifestText() });
  const withoutMarker = (await markersOf({ 'apps/web.yaml': manifestText('1.1.0', '') })).get(
    'apps/config',
  )!;

  expect(environmentsByAutomation(new Map([...withMarker, ['apps/other', withoutMarker]]))).toEqual(
    { first: ['prod'], second: [] },
  );
  expect(environmentsByAutomation(withMarker)).toEqual({ first: ['prod'], second: ['prod'] });
});
