import { expect, it } from 'vitest';
import { policyOrphanedCases } from '@/tests/cases/policy-wiring';
import { briefly, NOW, reportOn, runInMemory } from '@/tests/support/cases';
import { chain } from '@/tests/support/chain';
import { builderFor } from '@/tests/support/manifests';

runInMemory(policyOrphanedCases);

it('is quiet when the dump contains no automations at all', () => {
  const { findings } = reportOn(
    chain(
      builderFor('2.8', () => NOW),
      { automation: false },
    ),
  );
  expect(briefly(findings, 'chain')).toEqual([]);
});
