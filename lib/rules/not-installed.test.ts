import { expect, it } from 'vitest';
import { IMAGE_KINDS } from '@/lib/model/kinds';
import { plain } from '@/lib/text/spans';
import { evaluateClusterWithout } from '@/tests/cases/not-installed';
import { briefly, NOW } from '@/tests/support/cases';
import { buildCheckReport } from './evaluate';

it('is critical when the image CRDs are not served', () => {
  const { findings } = buildCheckReport(NOW, 'clock', [
    evaluateClusterWithout('prod', IMAGE_KINDS),
  ]);
  expect(findings).toMatchObject([
    {
      code: 'not-installed',
      severity: 'critical',
      object: { kind: 'Cluster', namespace: null, name: 'prod' },
    },
  ]);
});

it('names the kind that a partial installation lacks', () => {
  const [finding] = evaluateClusterWithout('prod', ['ImageUpdateAutomation']).findings;
  expect(plain(finding!.summary)).toContain('only partly');
  expect(finding!.evidence).toEqual([{ label: 'Missing CRDs', value: 'ImageUpdateAutomation' }]);
});

it('is info when another cluster has image automation', () => {
  const { findings } = buildCheckReport(NOW, 'clock', [
    evaluateClusterWithout('edge', IMAGE_KINDS),
    evaluateClusterWithout('prod', []),
  ]);
  expect(briefly(findings)).toEqual(['info not-installed edge']);
});

it('stays quiet when only other kinds are not served', () => {
  expect(evaluateClusterWithout('prod', ['HelmRelease', 'Receiver'])).toMatchObject({
    findings: [],
    blindSpots: [],
  });
});

it('is a blind spot, not a finding, when the kinds may not be read', () => {
  const { findings, blindSpots } = evaluateClusterWithout('prod', IMAGE_KINDS, 'forbidden');
  expect(findings).toEqual([]);
  expect(blindSpots.map(({ source }) => source)).toEqual(IMAGE_KINDS);
});
