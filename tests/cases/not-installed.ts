// A dump cannot show that a CRD is missing, so these cases list missing kinds instead of objects.
import { ALL_KINDS, IMAGE_KINDS, type Kind } from '@/lib/model/kinds';
import { evaluate } from '@/lib/rules/evaluate';
import { ClusterState } from '@/lib/sources/kube/cluster-state';
import { expectEveryCheckRan, NOW, type Case } from '../support/cases';

export type MissingCrdCase = Omit<Case, 'objects'> & { missingKinds: readonly Kind[] };

/** Evaluates an empty live cluster on which `kinds` are not installed, or may not be read. */
export function evaluateClusterWithout(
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

export const NOT_INSTALLED_CASES: MissingCrdCase[] = [
  {
    name: 'the image automation CRDs are missing',
    missingKinds: IMAGE_KINDS,
    expected: ['critical not-installed lab'],
  },
  {
    name: 'quiet when only other CRDs are missing',
    missingKinds: ['HelmRelease', 'Receiver'],
    expected: [],
  },
];
