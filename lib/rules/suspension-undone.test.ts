import { expect, it } from 'vitest';
import { revisionOf } from '@/lib/demo/flux-builders';
import { FLUX_KINDS } from '@/lib/model/kinds';
import { NOW, reportOn } from '@/tests/support/cases';
import { OLD, ownedBy } from '@/tests/support/chain';
import { provider } from '@/tests/support/delivery';
import { builderFor, type Manifest } from '@/tests/support/manifests';

const { suspendAnnotation } = FLUX_KINDS.ResourceSetInputProvider;

const b = builderFor('2.8', () => NOW);
const SUSPEND = { 'f:spec': { 'f:suspend': {} } };
const SWITCH = { 'f:metadata': { 'f:annotations': { [`f:${suspendAnnotation}`]: {} } } };

/** Simulates Tagtrail suspending an object a minute ago, although `applier` had declared it not suspended. */
function takenFrom(applier: string, object: Manifest, field: object, more = {}): Manifest {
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

const findingsOn = (code: string, ...objects: Manifest[]) =>
  reportOn([...b.flux(), ...objects]).findings.filter((finding) => finding.code === code);
const automation = (labels: Record<string, string>) =>
  b.automation('web', { labels, spec: { suspend: true } });

it('names the ResourceSet that will undo a suspension', () => {
  const labels = {
    'resourceset.fluxcd.controlplane.io/name': 'apps',
    'resourceset.fluxcd.controlplane.io/namespace': 'flux-system',
  };
  expect(
    findingsOn('suspension-undone', takenFrom('flux-operator', automation(labels), SUSPEND)),
  ).toMatchObject([
    {
      cause: 'next-apply',
      summary: expect.stringContaining('when ResourceSet flux-system/apps is next applied'),
    },
  ]);
});

it("names the annotation that an input provider's manifest declares, and gives a command that Flux does not undo", () => {
  const suspended = takenFrom('kustomize-controller', provider(b), SWITCH, {
    [suspendAnnotation]: 'disabled',
  });
  expect(findingsOn('suspension-undone', suspended)).toMatchObject([
    { fix: { text: expect.stringContaining(`Delete ${suspendAnnotation}: enabled from`) } },
  ]);
  expect(findingsOn('suspended', suspended)[0]!.fix.command).toContain(
    '--field-manager=flux-client-side-apply',
  );
});

it.each([
  ['5m', ['next-apply']],
  ['10s', []],
])('with a commit that was fetched %s ago, reports %j', (age, causes) => {
  const git = b.git('config', {
    status: { artifact: { revision: revisionOf(OLD), lastUpdateTime: b.ago(age) } },
  });
  const objects = [
    git,
    b.kustomization('apps'),
    takenFrom('kustomize-controller', automation(ownedBy('apps')), SUSPEND),
  ];
  expect(findingsOn('suspension-undone', ...objects).map(({ cause }) => cause)).toEqual(causes);
});
