// Rows are stored under a cluster's name, but a cluster can be renamed, and its name can be reused for
// another cluster. This file recognises a cluster by the UIDs of its objects, and moves that cluster's rows
// to its current name.
import type { Database } from 'better-sqlite3';
import type { ClusterEvidence } from '@/lib/sources/kube/cluster-evidence';
import { MINUTE, SECOND } from '@/lib/text/time';
import { createEntry } from './entry';
import { gapOwner, type HistoryStore } from './history-store';
import { moveCluster } from './move-cluster';
import { isSetAside, setAsideLabel } from './places';
import { renameCluster } from './rename-cluster';
import type { Prepare } from './statements';

/**
 * Allows for creation times being rounded to whole seconds, and for the watch reporting a new object slightly
 * later.
 */
const WATCH_DELAY = 2 * SECOND;

/**
 * `label` is the value of the `cluster` column in this cluster's rows. It is the cluster's last name, unless
 * another cluster has taken that name. Database formats 1 and 2 stored only the name.
 */
type StoredCluster = {
  id: number;
  label: string;
  name: string;
  uid: string | null;
  server: string | null;
  authority: string | null;
};

export type ClusterAddress = { name: string; server: string };
/** `peers` are the other clusters that this server watches. */
export type ConnectedCluster = ClusterAddress &
  ClusterEvidence & { peers: readonly ClusterAddress[] };

/**
 * `setAside` is the new label of the cluster that previously had this name. `formerNames` are this cluster's
 * earlier names, whose rows were moved to the current name.
 */
export type Claim = { id: number; setAside: string | null; formerNames: string[] };

export class ClusterStore {
  constructor(
    private readonly database: Database,
    private readonly sql: Prepare,
    private readonly history: HistoryStore,
    /** Runs a write that changes cluster labels in one transaction, and syncs it to disk. */
    private readonly relabel: (write: () => void) => void,
  ) {}

  /** True if a stored cluster has no kube-system UID, and so can be recognised only by its Flux objects. */
  needsObjects(): boolean {
    return this.all().some(({ uid }) => uid === null);
  }

  /**
   * True if the candidate is the stored cluster with this id, according to its UIDs or, failing that, its
   * name and address.
   */
  matches(id: number, candidate: ConnectedCluster): boolean {
    return this.all().some((stored) => stored.id === id && this.isMatch(stored, candidate));
  }

  /**
   * Moves the candidate cluster's stored rows to its current name. A cluster that is not recognised starts
   * with no rows.
   */
  claim(candidate: ConnectedCluster): Claim {
    const { name } = candidate;
    const stored = this.all();
    const [own, ...others] = stored
      .filter((each) => !belongsToPeer(each, candidate) && this.isMatch(each, candidate))
      .sort((a, b) => Number(b.name === name) - Number(a.name === name));
    // Two kubeconfig contexts for one cluster that were watched at the same time keep separate histories.
    const mergeable = others.filter(({ uid, label }) => uid === null || isSetAside(label));
    const holder = stored.find(({ label }) => label === name);
    const claim: Claim = { id: own?.id ?? 0, setAside: null, formerNames: [] };
    if (
      own &&
      own === holder &&
      mergeable.every(({ label }) => this.wereWatchedTogether(label, name))
    ) {
      this.remember(own.id, candidate);
      return claim;
    }

    this.relabel(() => {
      if (holder && holder !== own) {
        claim.setAside = setAsideLabel(holder.id);
        moveCluster(this.database, name, claim.setAside);
        holder.label = claim.setAside;
        this.sql('UPDATE clusters SET label = :label WHERE id = :id').run(holder);
      }
      for (const each of own ? [own, ...mergeable] : []) {
        if (each !== own && this.wereWatchedTogether(each.label, name)) continue;
        this.takeOver(each, name);
        if (each !== own) this.sql('DELETE FROM clusters WHERE id = ?').run(each.id);
        if (each === holder && each !== own) claim.setAside = null;
        if (each.name !== name) claim.formerNames.push(each.name);
      }
      const { lastInsertRowid } = this.sql(
        `INSERT INTO clusters (id, label, name) VALUES (:id, :name, :name)
          ON CONFLICT (id) DO UPDATE SET label = :name, name = :name`,
      ).run({ id: own?.id ?? null, name });
      claim.id = own?.id ?? Number(lastInsertRowid);
      this.saveEvidence(claim.id, candidate);
    });
    return claim;
  }

  /**
   * Updates the stored UID, address and certificate authority of a recognised cluster. It never throws,
   * because a full disk must not stop the cluster from being watched.
   */
  remember(id: number, candidate: ConnectedCluster): void {
    try {
      this.saveEvidence(id, candidate);
    } catch {
      // Ignore the error. The cluster is already recognised, and these values are saved again at the next
      // start.
    }
  }

  private saveEvidence(id: number, { root, server, authority }: ConnectedCluster): void {
    this.sql(
      `UPDATE clusters SET uid = coalesce(:uid, uid), server = :server, authority = :authority
        WHERE id = :id AND (uid, server, authority) IS NOT (coalesce(:uid, uid), :server, :authority)`,
    ).run({ id, uid: root?.uid ?? null, server, authority });
  }

  /** Lists the stored clusters, newest first. */
  private all(): StoredCluster[] {
    return this.sql<StoredCluster>('SELECT * FROM clusters ORDER BY id DESC').all();
  }

  private isMatch(stored: StoredCluster, candidate: ConnectedCluster): boolean {
    const { root, objects } = candidate;
    if (root && stored.uid) return root.uid === stored.uid;
    const uids = new Set(
      this.sql<{ uid: string }>(
        `SELECT track ->> 'uid' AS uid FROM objects WHERE cluster = ? AND track IS NOT NULL`,
      )
        .all(stored.label)
        .map(({ uid }) => uid),
    );
    if (objects.some(({ uid }) => uids.has(uid))) return true;

    // No object UID matches. Either all objects were recreated or the account reads different namespaces, so
    // compare the name and address.
    if (stored.name !== candidate.name || this.isRuledOutByAge(stored, candidate)) return false;
    return stored.server === null
      ? uids.size === 0
      : stored.server === candidate.server && stored.authority === candidate.authority;
  }

  /**
   * True if the candidate cannot be the stored cluster: it was created after the history began, or it has an
   * old automation that is missing from the history.
   */
  private isRuledOutByAge({ label }: StoredCluster, { root, objects }: ConnectedCluster): boolean {
    const firstWatchedAt = this.sql<{ at: number | null }>(
      'SELECT min(watched_from) AS at FROM coverage WHERE cluster = ?',
    ).get(label)?.at;
    if ((root?.createdAt ?? 0) > (firstWatchedAt ?? Infinity) + MINUTE) return true;
    return objects.some(
      ({ kind, namespace, createdAt }) =>
        kind === 'ImageUpdateAutomation' &&
        (createdAt ?? Infinity) + WATCH_DELAY < (this.history.watched(label, namespace)?.to ?? 0),
    );
  }

  /**
   * True if two histories overlap in time. They must not be merged, because each release and incident would
   * be counted twice.
   */
  private wereWatchedTogether(first: string, second: string): boolean {
    return !!this.sql(
      `SELECT 1 FROM coverage AS a, coverage AS b WHERE a.cluster = ? AND b.cluster = ?
        AND (a.namespace = b.namespace OR '' IN (a.namespace, b.namespace))
        AND a.watched_from < b.watched_until AND b.watched_from < a.watched_until`,
    ).get(first, second);
  }

  private takeOver({ label, name: oldName }: StoredCluster, name: string): void {
    if (label === name) return;
    const between = this.sql<{ namespace: string; at: number; until: number }>(
      `SELECT namespace, min(a.watched_until, b.watched_until) AS at, max(a.watched_from, b.watched_from) AS until
        FROM coverage AS a JOIN coverage AS b USING (namespace) WHERE a.cluster = ? AND b.cluster = ?`,
    ).all(label, name);
    if (oldName !== name) renameCluster(this.database, { label, oldName, newName: name });
    moveCluster(this.database, label, name);
    for (const { namespace, at, until } of between)
      this.history.put(gapOwner(name, namespace), {
        ...createEntry('gap', at, at, 'Tagtrail was not watching'),
        until,
      });
  }
}

/**
 * True if the stored cluster belongs to another connection of this server, which has the same name and
 * address.
 */
function belongsToPeer({ label, server }: StoredCluster, { peers }: ConnectedCluster): boolean {
  return peers.some((peer) => peer.name === label && (server ?? peer.server) === peer.server);
}
