import type { Entry, EntryDetail } from '@/lib/history/entry';
import type { Paged, Paging, Prepare } from './statements';

export type ObjectKey = { cluster: string; kind: string; namespace: string; name: string };
export type TimeRange = { from: number; to: number };
/** Gaps, and the entries of `controllers`, count from `sharedFrom`: before it the object did not exist. */
export type TimelineQuery = TimeRange & Paging & { sharedFrom: number; controllers?: ObjectKey[] };

/** Stored as `until` while an entry lasts, so that one index finds all that overlap a range. */
const ONGOING = Number.MAX_SAFE_INTEGER;

type EntryRow = Omit<Entry, 'until' | 'detail'> & { until: number; detail: string };

function toEntry({ until, detail, ...row }: EntryRow): Entry {
  return {
    ...row,
    until: until === ONGOING ? null : until,
    detail: JSON.parse(detail) as EntryDetail,
  };
}

/** Gaps belong to a cluster, or to one namespace of it. */
export function gapOwner(cluster: string, namespace: string | null): ObjectKey {
  return { cluster, kind: 'Cluster', namespace: namespace ?? '', name: '' };
}

const INSERT_ENTRY = `INSERT INTO entries (object, key, type, at, until, count, summary, detail)
  VALUES (:object, :key, :type, :at, :until, :count, :summary, :detail) ON CONFLICT (object, key) DO UPDATE`;

const IN_TIMELINE = `FROM entries WHERE object IN (SELECT value FROM json_each(:owners)) AND until >= :from AND at <= :to
  AND (object = :object OR until >= :sharedFrom)`;

export class HistoryStore {
  /** Counts are incomplete before this. */
  prunedBefore = 0;

  constructor(private readonly sql: Prepare) {}

  private idOf(key: ObjectKey): number | null {
    const found = this.sql<{ id: number }>(
      'SELECT id FROM objects WHERE cluster = :cluster AND kind = :kind AND namespace = :namespace AND name = :name',
    ).get(key);
    return found?.id ?? null;
  }

  private ensure(key: ObjectKey): number {
    const insert =
      'INSERT INTO objects (cluster, kind, namespace, name) VALUES (:cluster, :kind, :namespace, :name)';
    return this.idOf(key) ?? Number(this.sql(insert).run(key).lastInsertRowid);
  }

  private row(key: ObjectKey, entry: Entry): object {
    const { at, until, detail } = entry;
    return {
      ...entry,
      object: this.ensure(key),
      at: Math.round(at),
      until: Math.round(until ?? ONGOING),
      detail: JSON.stringify(detail),
    };
  }

  knows(key: ObjectKey): boolean {
    return this.idOf(key) !== null;
  }

  objectsOf(cluster: string): { namespace: string; name: string }[] {
    return this.sql<{ namespace: string; name: string }>(
      'SELECT namespace, name FROM objects WHERE cluster = ?',
    ).all(cluster);
  }

  /** Adds an entry, or brings the one with its key up to date. */
  put(key: ObjectKey, entry: Entry): void {
    this.sql(
      `${INSERT_ENTRY} SET at = excluded.at, until = excluded.until, count = excluded.count,
        summary = excluded.summary, detail = json_patch(detail, excluded.detail)`,
    ).run(this.row(key, entry));
  }

  /** Adds an entry, or only the details that the one with its key lacks. */
  enrich(key: ObjectKey, entry: Entry): void {
    this.sql(`${INSERT_ENTRY} SET detail = json_patch(excluded.detail, detail)`).run(
      this.row(key, entry),
    );
  }

  remove(key: ObjectKey, entryKey: string): void {
    this.sql('DELETE FROM entries WHERE object = ? AND key = ?').run(this.idOf(key), entryKey);
  }

  /** An object's entries with the gaps and restarts that concern it, newest first. */
  timeline(key: ObjectKey, query: TimelineQuery): Paged<Entry> {
    const { controllers = [], ...range } = query;
    const owners = [
      key,
      gapOwner(key.cluster, null),
      gapOwner(key.cluster, key.namespace),
      ...controllers,
    ];
    const parameters = {
      ...range,
      object: this.idOf(key),
      owners: JSON.stringify(owners.map((owner) => this.idOf(owner))),
    };
    const rows = this.sql<EntryRow>(
      `SELECT key, type, at, until, count, summary, detail ${IN_TIMELINE}
        ORDER BY at DESC, id DESC LIMIT :limit OFFSET :offset`,
    ).all(parameters);
    const counted = this.sql<{ total: number }>(`SELECT count(*) AS total ${IN_TIMELINE}`).get(
      parameters,
    );
    return { items: rows.map(toEntry), total: counted?.total ?? 0 };
  }

  newest(key: ObjectKey, type: Entry['type'], limit: number): Entry[] {
    return this.sql<EntryRow>(
      `SELECT key, type, at, until, count, summary, detail FROM entries
        WHERE object = ? AND type = ? ORDER BY until DESC LIMIT ?`,
    )
      .all(this.idOf(key), type, limit)
      .map(toEntry);
  }

  /** The objects that have had a tag, a push or a lost race since a time. */
  tallies(
    cluster: string,
    since: number,
  ): (ObjectKey & { tags: number; pushes: number; races: number })[] {
    return this.sql<ObjectKey & { tags: number; pushes: number; races: number }>(
      `SELECT cluster, kind, namespace, name, sum(type = 'tag') AS tags, sum(type = 'push') AS pushes,
          sum(iif(type = 'failure' AND detail ->> 'cause' = 'git-push-race', count, 0)) AS races
        FROM objects JOIN entries ON object = objects.id
        WHERE cluster = ? AND until >= ? AND type IN ('tag', 'push', 'failure') GROUP BY objects.id`,
    ).all(cluster, since);
  }

  /** By `idOf`. Only the last delivery to each object is kept. */
  deliveries(cluster: string): Map<string, number> {
    const rows = this.sql<{ object: string; at: number }>(
      'SELECT object, at FROM deliveries WHERE cluster = ?',
    ).all(cluster);
    return new Map(rows.map(({ object, at }) => [object, at]));
  }

  saveDelivery(cluster: string, object: string, at: number): void {
    this.sql('INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?)').run(
      cluster,
      object,
      Math.round(at),
    );
  }

  /** A track is what the recorder needs to carry on after a restart. Null forgets it. */
  saveTrack(key: ObjectKey, track: object | null): void {
    this.sql('UPDATE objects SET track = ? WHERE id = ?').run(
      track && JSON.stringify(track),
      this.ensure(key),
    );
  }

  tracks(cluster: string): (ObjectKey & { track: string })[] {
    return this.sql<ObjectKey & { track: string }>(
      'SELECT cluster, kind, namespace, name, track FROM objects WHERE cluster = ? AND track IS NOT NULL',
    ).all(cluster);
  }

  /** When a namespace was first and last watched, by itself or with the whole cluster. */
  watched(cluster: string, namespace: string | null): TimeRange | null {
    const found = this.sql<TimeRange>(
      `SELECT min(watched_from) AS "from", max(watched_until) AS "to" FROM coverage
        WHERE cluster = ? AND namespace IN ('', ?) HAVING count(*) > 0`,
    ).get(cluster, namespace ?? '');
    return found ?? null;
  }

  markWatched(cluster: string, namespace: string | null, until: number): void {
    this.sql(
      `INSERT INTO coverage VALUES (:cluster, :namespace, :until, :until)
        ON CONFLICT DO UPDATE SET watched_until = :until`,
    ).run({ cluster, namespace: namespace ?? '', until: Math.round(until) });
  }

  /** An earlier process may have left a gap open under a wider or narrower `--namespace`. */
  closeGaps(cluster: string, namespace: string | null, until: number): void {
    this.sql(
      `UPDATE entries SET until = max(at, :until) WHERE until = ${ONGOING} AND object IN (
        SELECT id FROM objects WHERE cluster = :cluster AND kind = 'Cluster'
          AND (:namespace IS NULL OR namespace IN ('', :namespace)))`,
    ).run({ cluster, namespace, until: Math.round(until) });
  }

  prune(before: number): void {
    this.prunedBefore = before;
    this.sql('DELETE FROM deliveries WHERE at < ?').run(before);
    // Naming every object lets this use the index instead of reading every entry.
    this.sql('DELETE FROM entries WHERE object IN (SELECT id FROM objects) AND until < ?').run(
      before,
    );
    this.sql(
      'DELETE FROM objects WHERE track IS NULL AND NOT EXISTS (SELECT 1 FROM entries WHERE object = objects.id)',
    ).run();
  }
}
