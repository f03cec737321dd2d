import { isImageKind } from '@/lib/flux/kinds';
import type { Snapshot } from '@/lib/flux/snapshot';
import { ClusterState } from '@/lib/kube/cluster-state';
import { Reader } from '@/lib/kube/reader';
import { sourceSpots } from '@/lib/rules/blind-spots';
import { evaluate, reportOf } from '@/lib/rules/evaluate';
import { connectionsFor } from '@/lib/runtime/connect';
import type { Connection } from '@/lib/runtime/monitor';
import { InputError } from '@/lib/text/input-error';
import type { Checked } from './check';
import type { CheckOptions } from './check-command';

async function read(
  { name, context, api, namespaces }: Connection,
  at: number | undefined,
): Promise<Snapshot> {
  const state = new ClusterState({ cluster: name, context });
  await new Reader(api, state, namespaces).readOnce();
  // Each list is judged as of its own time, however long the slowest one took.
  const snapshot = { ...state.snapshot(0), now: at ?? api.now() };
  return {
    ...snapshot,
    sources: snapshot.sources.map((source) => ({
      ...source,
      asOf: source.asOf && (at ?? source.asOf),
    })),
  };
}

export async function checkClusters({
  kubeconfig,
  context,
  namespace,
  at,
}: CheckOptions): Promise<Checked> {
  const connections = connectionsFor({ kubeconfig, contexts: context, namespaces: namespace });
  if (connections.length === 0) {
    throw new InputError(
      'There is no kubeconfig and no in-cluster account. Pass --kubeconfig, or a dump with -f.',
    );
  }
  const snapshots = await Promise.all(connections.map((connection) => read(connection, at)));
  const evaluations = snapshots.map((snapshot) => evaluate({ snapshot, memory: null }));
  const obstacles = snapshots.flatMap((snapshot) =>
    sourceSpots(snapshot)
      .filter(({ source }) => source === 'cluster' || isImageKind(source))
      .map(({ message }) => `${snapshot.cluster}: ${message}`),
  );
  return {
    report: reportOf(
      snapshots[0]?.now ?? Date.now(),
      at === undefined ? 'clock' : 'flag',
      evaluations,
    ),
    obstacles,
  };
}
