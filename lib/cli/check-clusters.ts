import { isImageKind } from '@/lib/flux/kinds';
import type { Snapshot } from '@/lib/flux/snapshot';
import { ClusterState } from '@/lib/kube/cluster-state';
import { Reader } from '@/lib/kube/reader';
import { readOnce } from '@/lib/metrics/read-once';
import { sourceSpots } from '@/lib/rules/blind-spots';
import { evaluate, reportOf } from '@/lib/rules/evaluate';
import type { Context } from '@/lib/rules/rule';
import { connectionsFor } from '@/lib/runtime/connect';
import type { Connection } from '@/lib/runtime/monitor';
import { InputError } from '@/lib/text/input-error';
import type { Checked } from './check';
import type { CheckOptions } from './check-command';
import { toClusterOptions } from './cluster-options';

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

async function contextOf(connection: Connection, at: number | undefined): Promise<Context> {
  const snapshot = await read(connection, at);
  const metrics = connection.metrics ? await readOnce(connection.metrics, snapshot) : undefined;
  return { snapshot, memory: null, metrics };
}

export async function checkClusters(options: CheckOptions): Promise<Checked> {
  const { at } = options;
  const connections = connectionsFor(toClusterOptions(options));
  if (connections.length === 0) {
    throw new InputError(
      'There is no kubeconfig and no in-cluster account. Pass --kubeconfig, or a dump with -f.',
    );
  }
  const contexts = await Promise.all(connections.map((connection) => contextOf(connection, at)));
  const snapshots = contexts.map(({ snapshot }) => snapshot);
  const evaluations = contexts.map((context) => evaluate(context));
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
