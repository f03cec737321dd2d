import { expect, it } from 'vitest';
import { toFieldEdit } from '@/lib/model/field-edits';
import { buildDatedDump } from '@/lib/sources/dump/evaluate-dump';
import { NOW, parseAll } from '@/tests/support/cases';
import { chain } from '@/tests/support/chain';
import { builderFor } from '@/tests/support/manifests';
import { locateEdits } from './git-edits';

it("tells the Deployment of a Flux controller from an app's Deployment", () => {
  const { snapshot } = buildDatedDump(parseAll(chain(builderFor('2.8', () => NOW))), NOW, []);
  const edits = [
    { namespace: 'flux-system', name: 'image-reflector-controller' },
    { namespace: 'apps', name: 'web' },
  ].map((ref) =>
    toFieldEdit({ object: { ...ref, kind: 'Deployment' }, patch: { spec: { replicas: 1 } } }),
  );
  expect(locateEdits(snapshot, edits).map((edit) => edit.isController)).toEqual([true, false]);
});
