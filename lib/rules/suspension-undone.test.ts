import { expect, it } from 'vitest';
import { FLUX_KINDS } from '@/lib/model/kinds';
import {
  SUSPEND_FIELD,
  suspendedAgainstGit,
  suspensionUndoneCases,
} from '@/tests/cases/suspension-undone';
import { NOW, reportOn, runInMemory } from '@/tests/support/cases';
import { provider } from '@/tests/support/delivery';
import { builderFor, type Manifest } from '@/tests/support/manifests';

const { suspendAnnotation } = FLUX_KINDS.ResourceSetInputProvider;

const b = builderFor('2.8', () => NOW);
const SWITCH = { 'f:metadata': { 'f:annotations': { [`f:${suspendAnnotation}`]: {} } } };

const findingsOn = (code: string, ...objects: Manifest[]) =>
  reportOn([...b.flux(), ...objects]).findings.filter((finding) => finding.code === code);
const automation = (labels: Record<string, string>) =>
  b.automation('web', { labels, spec: { suspend: true } });

runInMemory(suspensionUndoneCases);

it('names the ResourceSet that will undo a suspension', () => {
  const labels = {
    'resourceset.fluxcd.controlplane.io/name': 'apps',
    'resourceset.fluxcd.controlplane.io/namespace': 'flux-system',
  };
  expect(
    findingsOn(
      'suspension-undone',
      suspendedAgainstGit(b, 'flux-operator', automation(labels), SUSPEND_FIELD),
    ),
  ).toMatchObject([
    {
      cause: 'next-apply',
      summary: expect.stringContaining('when ResourceSet flux-system/apps is next applied'),
    },
  ]);
});

it("names the annotation that an input provider's manifest declares, and gives a command that Flux does not undo", () => {
  const suspended = suspendedAgainstGit(b, 'kustomize-controller', provider(b), SWITCH, {
    [suspendAnnotation]: 'disabled',
  });
  expect(findingsOn('suspension-undone', suspended)).toMatchObject([
    { fix: { text: expect.stringContaining(`Delete ${suspendAnnotation}: enabled from`) } },
  ]);
  expect(findingsOn('suspended', suspended)[0]!.fix.command).toContain(
    '--field-manager=flux-client-side-apply',
  );
});
