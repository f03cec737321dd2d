// Works out which stored cluster a connection leads to, and notices when another cluster takes its place.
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
  /** Ends all work on the cluster, runs `claim`, and starts afresh whether or not that throws. */
  restartAround(claim: () => void): void;
};

/** `root` and `uids` are what this process has read of the cluster. */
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
   * Asks the cluster who it is, and restarts the monitor if the answer is new. Rejects if the cluster cannot say.
   * Callers share the next request, never one that was sent before they called.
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

    // Without the root, later checks compare the objects that this one reads.
    const objects =
      !root || known || clusters.needsObjects()
        ? await readObjects(api, namespaces, known?.uids ?? new Set(), signal)
        : [];
    const authority = (await api.authority?.()) ?? '';
    signal.throwIfAborted();
    const candidate: ConnectedCluster = { name, server, peers, root, objects, authority };
    const uids = new Set(objects.map(({ uid }) => uid));
    // A new API server refuses every request for a moment, until it has loaded its roles.
    if (known?.root && !root && uids.size === 0)
      throw new KubeError(403, 'The account may no longer read the kube-system namespace.');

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
      // After a failure the monitor has no store, and restarting it for each new failure would never let it report one.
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
        `${cluster} is not the cluster that had this name before. The earlier cluster's history is kept as "${setAside}", and is shown again when Tagtrail watches that cluster.`,
      );
    for (const former of formerNames)
      log.info({ cluster }, `${cluster} was watched as ${former} before, and keeps that history.`);
  }
}
