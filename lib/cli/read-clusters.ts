// Reads each live cluster once, for `check` and `trace`.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '@/lib/analysis/context';
import { leaseOf } from '@/lib/model/controllers';
import { fields, text } from '@/lib/model/parse/fields';
import { all, hasPassedFor, type Snapshot } from '@/lib/model/snapshot';
import {
  findMissingNamespaces,
  checkNamespacesExist,
  checkSourcesReadable,
} from '@/lib/rules/blind-spots';
import { isUnreadInput } from '@/lib/rules/common/required-inputs';
import { createConnections, type ClusterOptions } from '@/lib/sources/config/connect';
import type { Connection } from '@/lib/sources/connection';
import { ClusterState } from '@/lib/sources/kube/cluster-state';
import { PodReader } from '@/lib/sources/kube/pod-reader';
import { ClusterReader } from '@/lib/sources/kube/reader';
import { MarkerLibrary } from '@/lib/sources/markers/library';
import { readMetricsOnce } from '@/lib/sources/metrics/read-once';
import { InputError } from '@/lib/text/input-error';
import { plain } from '@/lib/text/spans';
import { SECOND } from '@/lib/text/time';
import { describeUnknownNames } from '@/lib/text/unknown-names';

/** Flux controllers renew their Lease every five seconds, so this is long enough to see one renewal. */
const RENEWAL_WAIT = 6 * SECOND;

/**
 * Whether a controller's Lease looks expired. Either the leader has died or its clock is behind, and reading
 * the Lease again shows which.
 */
function mayHaveSlowClock(snapshot: Snapshot): boolean {
  return all(snapshot, 'Deployment').some((controller) => {
    const lease = controller.availableReplicas > 0 && leaseOf(snapshot, controller);
    return (
      lease &&
      lease.holder !== null &&
      hasPassedFor(snapshot, lease, (lease.renewedAt ?? Infinity) + lease.duration)
    );
  });
}

async function read(
  { name, context, api, namespaces }: Connection,
  at: number | undefined,
): Promise<Snapshot> {
  const state = new ClusterState({ cluster: name, context });
  const reader = new ClusterReader(api, state, namespaces);
  await reader.readOnce();
  if (at === undefined && mayHaveSlowClock(state.snapshot(0))) {
    await sleep(RENEWAL_WAIT);
    await reader.readAgain('Lease');
  }
  // Each kind keeps the time at which it was listed, so a slow list does not make the other kinds look
  // overdue.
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
  const { api, checkouts, metrics: source } = connection;
  const snapshot = await read(connection, at);
  const [pods, metrics, markers] = await Promise.all([
    new PodReader(api).readOnce(snapshot),
    source ? readMetricsOnce(source, snapshot) : undefined,
    checkouts ? new MarkerLibrary(api, checkouts).readOnce(snapshot) : undefined,
  ]);
  return { snapshot, memory: null, metrics, markers, pods, organisation: connection.organisation };
}

/**
 * Throws an error that suggests the right spelling of each missing namespace. If the account may not list
 * namespaces, it does nothing, and the missing namespaces are reported as blind spots.
 */
async function requireNamespaces(connections: Connection[], missing: string[]): Promise<void> {
  if (missing.length === 0) return;
  const query = { resource: { apiVersion: 'v1', plural: 'namespaces' }, namespace: null };
  const pages = await Promise.all(
    connections.map(({ api }) => api.list(query, null, AbortSignal.timeout(10 * SECOND))),
  ).catch(() => null);
  const known = pages?.flatMap(({ items }) =>
    items.map((item) => text(fields(fields(item).metadata).name)),
  );
  const message = known && describeUnknownNames('namespace', missing, known);
  if (message) throw new InputError(message);
}

/**
 * `readErrors` has a message for each cluster or namespace whose image automation objects could not be read.
 */
export async function readClusters(
  options: ClusterOptions,
  at?: number,
): Promise<{ contexts: Context[]; readErrors: string[] }> {
  const connections = createConnections(options);
  if (connections.length === 0)
    throw new InputError(
      'There is no kubeconfig and no in-cluster service account. Pass --kubeconfig, or read a dump with -f.',
    );
  const alone = await Promise.all(connections.map((connection) => contextOf(connection, at)));
  const contexts = alone.map((context) => ({
    ...context,
    peers: alone.filter((each) => each !== context).map(({ snapshot }) => snapshot),
  }));
  await requireNamespaces(connections, contexts.flatMap(findMissingNamespaces));
  const readErrors = contexts.flatMap((context) =>
    [...checkSourcesReadable(context), ...checkNamespacesExist(context)]
      .filter((spot) => isUnreadInput(context, spot))
      .map(({ message }) => `${context.snapshot.cluster}: ${plain(message)}`),
  );
  return { contexts, readErrors };
}
