// Rows are stored under a cluster's name, but a name can pass to another cluster and a cluster can be renamed. This
// recognises a cluster by what it holds, and puts its rows, and no others, under the name that it is served with.
import type { Database } from 'better-sqlite3';
import type { ClusterEvidence } from '@/lib/sources/kube/cluster-evidence';
import { MINUTE, SECOND } from '@/lib/text/time';
import { createEntry } from './entry';
import { gapOwner, type HistoryStore } from './history-store';
import { moveCluster } from './move-cluster';
import { isSetAside, setAsideLabel } from './places';
import { renameCluster } from './rename-cluster';
import type { Prepare } from './statements';

/** A creation time has whole seconds, and a watch reports the new object a moment later. */
const WATCH_DELAY = 2 * SECOND;

/** `label` is the `cluster` of its rows: its last name, unless it is set aside. Formats 1 and 2 had only the name. */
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

/** `setAside` is the label of the rows that had the name before. `formerNames` are of the rows that were taken over. */
export type Claim = { id: number; setAside: string | null; formerNames: string[] };

export class ClusterStore {
  constructor(
    private readonly database: Database,
    private readonly sql: Prepare,
    private readonly history: HistoryStore,
    /** Runs a change of labels in one durable transaction. */
    private readonly relabel: (write: () => void) => void,
  ) {}

  /** Whether some stored cluster can be recognised only by its objects. */
  needsObjects(): boolean {
    return this.all().some(({ uid }) => uid === null);
  }

  /** Whether the objects or the UID of a stored cluster are these, or nothing suggests another cluster. */
  matches(id: number, candidate: ConnectedCluster): boolean {
    return this.all().some((stored) => stored.id === id && this.isMatch(stored, candidate));
  }

  /** Puts the candidate's rows under its name. An unknown cluster starts with none. */
  claim(candidate: ConnectedCluster): Claim {
    const { name } = candidate;
    const stored = this.all();
    const [own, ...others] = stored
      .filter((each) => !belongsToPeer(each, candidate) && this.isMatch(each, candidate))
      .sort((a, b) => Number(b.name === name) - Number(a.name === name));
    // Two contexts that were watched side by side each keep their own rows.
    const parts = others.filter(({ uid, label }) => uid === null || isSetAside(label));
    const holder = stored.find(({ label }) => label === name);
    const claim: Claim = { id: own?.id ?? 0, setAside: null, formerNames: [] };
    if (
      own &&
      own === holder &&
      parts.every(({ label }) => this.wereWatchedTogether(label, name))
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
      for (const each of own ? [own, ...parts] : []) {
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

  /** Saves what is new about a recognised cluster. A full disk must not keep it from being watched, so this never throws. */
  remember(id: number, candidate: ConnectedCluster): void {
    try {
      this.saveEvidence(id, candidate);
    } catch {
      // The cluster was recognised without it, and it is saved at the next start.
    }
  }

  private saveEvidence(id: number, { root, server, authority }: ConnectedCluster): void {
    this.sql(
      `UPDATE clusters SET uid = coalesce(:uid, uid), server = :server, authority = :authority
        WHERE id = :id AND (uid, server, authority) IS NOT (coalesce(:uid, uid), :server, :authority)`,
    ).run({ id, uid: root?.uid ?? null, server, authority });
  }

  /** Newest first. */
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

    // No object is shared: they were all replaced, or the two accounts read different namespaces.
    if (stored.name !== candidate.name || this.isRuledOutByAge(stored, candidate)) return false;
    return stored.server === null
      ? uids.size === 0
      : stored.server === candidate.server && stored.authority === candidate.authority;
  }

  /** The candidate is newer than the stored history, or has an automation that the history would have recorded. */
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

  /** Joining such histories would count each release and incident twice. */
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

/** Its name is also being served, from the same address as before. */
function belongsToPeer({ label, server }: StoredCluster, { peers }: ConnectedCluster): boolean {
  return peers.some((peer) => peer.name === label && (server ?? peer.server) === peer.server);
}
