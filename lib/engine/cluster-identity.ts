// Matches a connection to a cluster in the database, and detects when a different cluster appears at the same
// address.
import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { Connection } from '@/lib/sources/connection';
import { KubeError } from '@/lib/sources/kube/api';
import { readObjects, readRootNamespace } from '@/lib/sources/kube/cluster-evidence';
import type { ClusterAddress, ConnectedCluster, Claim } from '@/lib/store/cluster-store';
import { messageOf } from '@/lib/text/words';
import type { EngineStore } from './engine-store';

type Services = {
  clusters: NonNullable<EngineStore['clusters']>;
  log: Logger;
  peers: readonly ClusterAddress[];
  /** Stops all work on the cluster, runs `claim`, and restarts the monitor even if `claim` throws. */
  restartAround(claim: () => void): void;
};

/**
 * `root` is the UID of the kube-system namespace, and `uids` are the UIDs of the Flux objects that this
 * process has read.
 */
type IdentifiedCluster = { id: number; root: string | null; uids: Set<string> };

export class ClusterIdentity {
  private known: IdentifiedCluster | null = null;
  private readonly stopping = new AbortController();
  private running: Promise<unknown> = Promise.resolve();
  private waiting: Promise<void> | null = null;
  private hasFailedToClaim = false;

  constructor(
    private readonly connection: Connection,
    private readonly services: Services,
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  get isIdentified(): boolean {
    return this.known !== null;
  }

  /**
   * Reads the cluster's identity, and restarts the monitor if it has changed. Rejects if the identity cannot
   * be read. Concurrent callers share one check, which always starts after they called.
   */
  check(): Promise<void> {
    if (this.waiting) return this.waiting;
    const next = this.running.then(() => {
      this.waiting = null;
      return this.identify();
    });
    this.running = next.catch(() => undefined);
    return (this.waiting = next);
  }

  stop(): void {
    this.stopping.abort();
  }

  private async identify(): Promise<void> {
    const { api, name, server, namespaces } = this.connection;
    const { clusters, peers } = this.services;
    const { signal } = this.stopping;
    const { known } = this;
    const root = await readRootNamespace(api, signal);
    if (root && root.uid === known?.root) return;

    // If the kube-system namespace cannot be read, the cluster is recognised by the UIDs of its Flux objects
    // instead.
    const objects =
      !root || known || clusters.needsObjects()
        ? await readObjects(api, namespaces, known?.uids ?? new Set(), signal)
        : [];
    const authority = (await api.authority?.()) ?? '';
    signal.throwIfAborted();
    const candidate: ConnectedCluster = { name, server, peers, root, objects, authority };
    const uids = new Set(objects.map(({ uid }) => uid));
    // A new API server refuses every request until it has loaded its roles. Fail and retry, instead of
    // concluding that this is a different cluster.
    if (known?.root && !root && uids.size === 0)
      throw new KubeError(
        403,
        'Tagtrail cannot confirm which cluster this is, because its account is no longer allowed to read the kube-system namespace.',
      );

    const sharesObjects = objects.some(({ uid }) => known?.uids.has(uid));
    if (known && (sharesObjects || clusters.matches(known.id, candidate))) {
      this.known = { id: known.id, root: root?.uid ?? known.root, uids };
      return clusters.remember(known.id, candidate);
    }
    this.claim(candidate, uids);
  }

  private claim(candidate: ConnectedCluster, uids: Set<string>): void {
    const { clusters, log } = this.services;
    const wasSettled = this.isIdentified;
    const claim = (): void => {
      this.known = null;
      const result = clusters.claim(candidate);
      this.known = { id: result.id, root: candidate.root?.uid ?? null, uids };
      this.logClaim(result);
    };
    try {
      // On the first claim, restart the monitor only after success. Restarting after every failure would
      // reset the monitor before it could report the error.
      if (wasSettled) return this.services.restartAround(claim);
      claim();
      this.services.restartAround(() => undefined);
    } catch (error) {
      const message = `Tagtrail cannot save the identity of cluster ${candidate.name}: ${messageOf(error)}.`;
      if (!this.hasFailedToClaim) log.error({ err: error, cluster: candidate.name }, message);
      this.hasFailedToClaim = true;
      throw new Error(message, { cause: error });
    }
  }

  private logClaim({ setAside, formerNames }: Claim): void {
    const { log } = this.services;
    const cluster = this.connection.name;
    if (setAside)
      log.warn(
        { cluster },
        `The name ${cluster} now refers to a different cluster. The earlier cluster's history is kept as "${setAside}", and will be shown again when Tagtrail next watches that cluster.`,
      );
    for (const former of formerNames)
      log.info(
        { cluster },
        `Cluster ${cluster} was previously named ${former}. Its history has been moved to the new name.`,
      );
  }
}
