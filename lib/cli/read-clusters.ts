// Reads the objects of live clusters once, and reports what could not be read.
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
import { ClusterReader } from '@/lib/sources/kube/reader';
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

export async function readSnapshot(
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

/**
 * Throws an error that suggests the right spelling of each missing namespace. If the account may not list
 * namespaces, it does nothing, and the missing namespaces are reported as blind spots.
 */
export async function requireNamespaces(
  connections: Connection[],
  contexts: Context[],
): Promise<void> {
  const missing = contexts.flatMap(findMissingNamespaces);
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

export function connectToClusters(options: ClusterOptions): Connection[] {
  const connections = createConnections(options);
  if (connections.length === 0)
    throw new InputError(
      'There is no kubeconfig and no in-cluster service account. Pass --kubeconfig, or read a dump with -f.',
    );
  return connections;
}

/** Returns a message if the cluster, one of its namespaces or its image automation objects could not be read. */
export function findReadErrors(context: Context): string[] {
  return [...checkSourcesReadable(context), ...checkNamespacesExist(context)]
    .filter((spot) => isUnreadInput(context, spot))
    .map(({ message }) => `${context.snapshot.cluster}: ${plain(message)}`);
}
