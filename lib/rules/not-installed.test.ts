import { expect, it } from 'vitest';
import { ALL_KINDS, IMAGE_KINDS, type Kind } from '@/lib/model/kinds';
import { ClusterState } from '@/lib/sources/kube/cluster-state';
import { plain } from '@/lib/text/spans';
import { briefly, NOW, expectEveryCheckRan } from '@/tests/support/cases';
import { evaluate, buildCheckReport } from './evaluate';

function clusterWithout(
  cluster: string,
  kinds: readonly Kind[],
  how: 'absent' | 'forbidden' = 'absent',
) {
  const state = new ClusterState({ cluster, context: null });
  for (const kind of ALL_KINDS) {
    const sink = state.sinkFor({ kind, namespace: null }, () => NOW);
    if (!kinds.includes(kind)) sink.listed('v1', [], NOW);
    else if (how === 'absent') sink.absent(NOW);
    else sink.failed('forbidden', 'No.');
  }
  return expectEveryCheckRan(evaluate({ snapshot: state.snapshot(NOW), memory: null }));
}

it('is critical when the image CRDs are not served', () => {
  const { findings } = buildCheckReport(NOW, 'clock', [clusterWithout('prod', IMAGE_KINDS)]);
  expect(findings).toMatchObject([
    {
      code: 'not-installed',
      severity: 'critical',
      object: { kind: 'Cluster', namespace: null, name: 'prod' },
    },
  ]);
});

it('names the kind that a partial installation lacks', () => {
  const [finding] = clusterWithout('prod', ['ImageUpdateAutomation']).findings;
  expect(plain(finding!.summary)).toContain('only partly');
  expect(finding!.evidence).toEqual([{ label: 'Missing CRDs', value: 'ImageUpdateAutomation' }]);
});

it('is info when another cluster has image automation', () => {
  const { findings } = buildCheckReport(NOW, 'clock', [
    clusterWithout('edge', IMAGE_KINDS),
    clusterWithout('prod', []),
  ]);
  expect(briefly(findings)).toEqual(['info not-installed edge']);
});

it('stays quiet when only other kinds are not served', () => {
  expect(clusterWithout('prod', ['HelmRelease', 'Receiver'])).toMatchObject({
    findings: [],
    blindSpots: [],
  });
});

it('is a blind spot, not a finding, when the kinds may not be read', () => {
  const { findings, blindSpots } = clusterWithout('prod', IMAGE_KINDS, 'forbidden');
  expect(findings).toEqual([]);
  expect(blindSpots.map(({ source }) => source)).toEqual(IMAGE_KINDS);
});
