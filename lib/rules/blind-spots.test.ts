import { expect, it } from 'vitest';
import { ClusterState } from '@/lib/sources/kube/cluster-state';
import { NOW, parseAll } from '@/tests/support/cases';
import { builderFor } from '@/tests/support/manifests';
import { checkSourcesReadable } from './blind-spots';

function spotsWithFluxIn(...namespaces: string[]) {
  const state = new ClusterState({ cluster: 'lab', context: null });
  const deployments = namespaces.map(
    (namespace) => builderFor('2.8', () => NOW).controller('source-controller', { namespace })[0],
  );
  state
    .sinkFor({ kind: 'Deployment', namespace: null }, () => NOW)
    .listed(['apps/v1'], parseAll(deployments), NOW);
  state.sinkFor({ kind: 'Lease', namespace: 'flux-system' }, () => NOW).failed('forbidden', 'No.');
  return checkSourcesReadable({ snapshot: state.snapshot(NOW), memory: null }).map(
    ({ source }) => source,
  );
}

it('reports no blind spot for an unreadable flux-system when Flux runs in another namespace', () => {
  expect(spotsWithFluxIn('gitops')).toEqual([]);
});

it.each([[['flux-system']], [['gitops', 'flux-system']], [[]]])(
  'reports a blind spot for an unreadable flux-system when the controllers are in %j',
  (namespaces) => expect(spotsWithFluxIn(...namespaces)).toEqual(['Lease']),
);
