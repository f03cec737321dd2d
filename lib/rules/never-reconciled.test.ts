import { expect, it } from 'vitest';
import { neverReconciledCases } from '@/tests/cases/never-reconciled';
import { runInMemory } from '@/tests/support/cases';
import type { Build } from '@/tests/support/manifests';
import { Watched } from '@/tests/support/watched';

runInMemory(neverReconciledCases);

it('counts from the resume of an object that was created suspended', () => {
  const created = (b: Build, suspend: boolean) => {
    const automation = b.automation('web', { status: false, spec: { suspend }, edited: !suspend });
    return { ...automation, metadata: { ...automation.metadata, creationTimestamp: b.ago('3d') } };
  };
  const lab = new Watched('2.2', (b) => [...b.flux(), created(b, true)]);
  lab.put(created(lab.build, false));
  lab.pass('5m');
  expect(lab.findings).toEqual([]);
  lab.pass('5s');
  expect(lab.findings).toEqual(['warning never-reconciled web']);
});
