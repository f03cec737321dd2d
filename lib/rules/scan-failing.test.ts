import { expect, it } from 'vitest';
import { scanFailingCases } from '@/tests/cases/scan-failing';
import { NOW, reportOn, runInMemory } from '@/tests/support/cases';
import { builderFor } from '@/tests/support/manifests';

runInMemory(scanFailingCases);

it('does not suggest another scan of a registry that is rate limiting', () => {
  const failure = { reason: 'ReadOperationFailed', message: 'scan failed: TOOMANYREQUESTS' };
  const [finding] = reportOn([
    builderFor('2.8', () => NOW).repository('web', { failure }),
  ]).findings;
  expect(finding!.cause).toBe('registry-rate-limit');
  expect(JSON.stringify(finding!.fix)).not.toMatch(/reconcil|rescan/i);
});
