import type { ObjectKey } from '@/lib/model/finding';
import type { TimelineEntry, EntryDetail } from './entry';
import {
  NEWEST,
  OLDEST_TIME_ON_PAGE,
  SPANS,
  TALLIES,
  TIMELINE,
  TIMELINE_TOTAL,
} from './entry-queries';
import type { Paged, Paging, Prepare, Steps } from './statements';

export type TimeRange = { from: number; to: number };
/** Gaps and controller entries are included only from `sharedFrom`, which is when the object was created. */
export type TimelineQuery = TimeRange & Paging & { sharedFrom: number; controllers?: ObjectKey[] };

export type Span = Pick<TimelineEntry, 'type' | 'at' | 'until'>;
export type Tally = ObjectKey & { tags: number; pushes: number; races: number };

/** The value stored in `until` for an ongoing entry, so that the entry overlaps every later time range. */
const ONGOING = Number.MAX_SAFE_INTEGER;

type EntryRow = [string, TimelineEntry['type'], number, number, number, string, string];

function toEntry([key, type, at, until, count, summary, detail]: EntryRow): TimelineEntry {
  return {
    key,
    type,
    at,
    until: until === ONGOING ? null : until,
    count,
    summary,
    detail: JSON.parse(detail) as EntryDetail,
  };
}

/** Returns the key under which the gaps of a cluster, or of one of its namespaces, are stored. */
export function gapOwner(cluster: string, namespace: string | null): ObjectKey {
  return { cluster, kind: 'Cluster', namespace: namespace ?? '', name: '' };
}

const INSERT_ENTRY = `INSERT INTO entries
  VALUES (:object, :at, :serial, :key, :type, :until, :count, :summary, :detail) ON CONFLICT (object, key) DO UPDATE`;

export class HistoryStore {
  /** Entries before this time have been pruned, so counts that reach further back are incomplete. */
  prunedBefore = 0;
  /** A counter that increases whenever a row may have been added to or deleted from the `objects` table. */
  objectsVersion = 0;
  /**
   * Keeps entries with the same time in the order in which they were written. It is based on the clock, so it
   * keeps increasing after a restart.
   */
  private serial = 0;

  constructor(private readonly sql: Prepare) {}

  private idOf({ cluster, namespace, name, kind }: ObjectKey): number | null {
    const found = this.sql<{ id: number }>(
      'SELECT id FROM objects WHERE cluster = ? AND namespace = ? AND name = ? AND kind = ?',
    ).get(cluster, namespace, name, kind);
    return found?.id ?? null;
  }

  private findOrCreateId(key: ObjectKey): number {
    const id = this.idOf(key);
    if (id !== null) return id;
    this.objectsVersion += 1;
    const insert =
      'INSERT INTO objects (cluster, kind, namespace, name) VALUES (:cluster, :kind, :namespace, :name)';
    return Number(this.sql(insert).run(key).lastInsertRowid);
  }

  private row(key: ObjectKey, entry: TimelineEntry): object {
    const { at, until, detail } = entry;
    this.serial = Math.max(this.serial + 1, Date.now());
    return {
      ...entry,
      object: this.findOrCreateId(key),
      at: Math.round(at),
      serial: this.serial,
      until: Math.round(until ?? ONGOING),
      detail: JSON.stringify(detail),
    };
  }

  hasObject(key: ObjectKey): boolean {
    return this.idOf(key) !== null;
  }

  namespacesOf(cluster: string): string[] {
    return this.sql<{ namespace: string }>(
      'SELECT DISTINCT namespace FROM objects WHERE cluster = ?',
    )
      .all(cluster)
      .map(({ namespace }) => namespace);
  }

  /** Adds an entry, or updates the existing entry with the same key. */
  put(key: ObjectKey, entry: TimelineEntry): void {
    this.sql(
      `${INSERT_ENTRY} SET at = excluded.at, until = excluded.until, count = excluded.count,
        summary = excluded.summary, detail = json_patch(detail, excluded.detail)`,
    ).run(this.row(key, entry));
  }

  /** Adds an entry. If an entry with the same key exists, adds only the details that it lacks. */
  enrich(key: ObjectKey, entry: TimelineEntry): void {
    this.sql(`${INSERT_ENTRY} SET detail = json_patch(excluded.detail, detail)`).run(
      this.row(key, entry),
    );
  }

  remove(key: ObjectKey, entryKey: string): void {
    this.sql('DELETE FROM entries WHERE object = ? AND key = ?').run(this.idOf(key), entryKey);
  }

  /** Returns an object's entries, with the gaps and controller restarts that affect it, newest first. */
  timeline(key: ObjectKey, query: TimelineQuery): Paged<TimelineEntry> {
    const { controllers = [], from, to, limit, offset } = query;
    const object = this.idOf(key);
    const others = [
      gapOwner(key.cluster, null),
      gapOwner(key.cluster, key.namespace),
      ...controllers,
    ]
      .map((owner) => this.idOf(owner))
      .filter((id) => id !== null && id !== object);
    const sharedFrom = Math.max(from, query.sharedFrom);
    const parameters = {
      object,
      others: `[${others.join()}]`,
      from,
      sharedFrom,
      to,
      limit,
      offset,
    };
    const floor = this.sql<{ at: number }>(OLDEST_TIME_ON_PAGE).get(parameters)?.at ?? from;
    const items = this.sql<EntryRow>(TIMELINE, 'arrays')
      .all({ ...parameters, from: floor, sharedFrom: Math.max(floor, sharedFrom) })
      .map(toEntry);
    if (offset === 0 && items.length < limit) return { items, total: items.length };
    return {
      items,
      total: this.sql<{ total: number }>(TIMELINE_TOTAL).get(parameters)?.total ?? 0,
    };
  }

  /**
   * Returns only the type and times of an object's runs, pushes, failures, stalls, gaps and suspensions,
   * unsorted.
   */
  spans(key: ObjectKey, { from, to }: TimeRange): Span[] {
    const object = this.idOf(key);
    if (object === null) return [];
    return this.sql<[TimelineEntry['type'], number, number]>(SPANS, 'arrays')
      .all({ object, from, to })
      .map(([type, at, until]) => ({ type, at, until: until === ONGOING ? null : until }));
  }

  newest(key: ObjectKey, type: TimelineEntry['type'], limit: number): TimelineEntry[] {
    return this.sql<EntryRow>(NEWEST, 'arrays').all(this.idOf(key), type, limit).map(toEntry);
  }

  /** Counts the new tags, pushes and push conflicts of each policy and automation since a given time. */
  tallies(cluster: string, since: number): Tally[] {
    return this.sql<Tally>(TALLIES).all({ cluster, from: since, to: ONGOING });
  }

  /** Returns the time of the last webhook delivery to each object, keyed by `idOf(object)`. */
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

  /**
   * Saves an object's track: the state that the recorder needs to continue after a restart. Null deletes the
   * track.
   */
  saveTrack(key: ObjectKey, track: object | null): void {
    this.sql('UPDATE objects SET track = ? WHERE id = ?').run(
      track && JSON.stringify(track),
      this.findOrCreateId(key),
    );
  }

  tracks(cluster: string): (ObjectKey & { track: string })[] {
    return this.sql<ObjectKey & { track: string }>(
      'SELECT cluster, kind, namespace, name, track FROM objects WHERE cluster = ? AND track IS NOT NULL',
    ).all(cluster);
  }

  /** Returns when a namespace was first and last watched, either on its own or as part of the whole cluster. */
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

  /**
   * Ends the ongoing gaps. This includes any that an earlier process left open while it ran with a different
   * `--namespace`.
   */
  closeGaps(cluster: string, namespace: string | null, until: number): void {
    this.sql(
      `UPDATE entries SET until = max(at, :until) WHERE until = ${ONGOING} AND object IN (
        SELECT id FROM objects WHERE cluster = :cluster AND kind = 'Cluster'
          AND (:namespace IS NULL OR namespace IN ('', :namespace)))`,
    ).run({ cluster, namespace, until: Math.round(until) });
  }

  /**
   * Deletes entries that ended before `before`. Gaps are kept until `gapsBefore`, because the report shows
   * when Tagtrail was not watching.
   */
  *prune(before: number, gapsBefore = before): Steps {
    this.prunedBefore = before;
    this.sql('DELETE FROM deliveries WHERE at < ?').run(before);
    for (const { id, kind } of this.sql<{ id: number; kind: string }>(
      'SELECT id, kind FROM objects',
    ).all()) {
      const limit = kind === 'Cluster' ? gapsBefore : before;
      const old = 'DELETE FROM entries WHERE object = ? AND at < ? AND until < ?';
      this.sql(old).run(id, limit, limit);
      const unused = 'DELETE FROM objects WHERE id = ? AND entry_count = 0 AND track IS NULL';
      this.objectsVersion += this.sql(unused).run(id).changes;
      yield;
    }
  }
}
