import type { ObjectKey } from '@/lib/model/finding';
import { plain, type Text } from '@/lib/text/spans';
import type { Deferred } from './deferred';
import { isAmongPlaces, placesParameter, type Place } from './places';
import type { Paged, Paging, Prepare } from './statements';

export type ActionName = 'reconcile' | 'suspend' | 'resume';
/** `give-up` records that `--auto-restart` has stopped trying. */
export type ControllerActionName = 'restart' | 'capture' | 'give-up';

/** These change only what Tagtrail itself keeps. */
export type OwnActionName =
  'acknowledge' | 'note' | 'close' | 'mute' | 'unmute' | 'share' | 'revoke' | 'freeze' | 'thaw';

/**
 * `pending`: not yet sent. `denied`: Tagtrail or the cluster refused. `error`: the request did not
 * get through. `failed`: Flux ran, and failed.
 */
export type Outcome =
  | 'pending'
  | 'denied'
  | 'error'
  | 'requested'
  | 'handled'
  | 'succeeded'
  | 'failed'
  | 'no-answer'
  | 'cancelled';

/** The object's state at the time of the patch, to tell the action's result from earlier ones. */
export type Following = {
  token: string | null;
  earlierToken: string | null;
  generation: number;
  earlierResult: string | null;
  earlierRunAt?: number | null;
};

/** The pod that was deleted, and the ids of the stalled objects that have to run again. */
export type FollowingRestart = { podUid: string; awaited: string[] };

export type AuditRecord = ObjectKey & {
  id: number;
  at: number;
  actor: string;
  action: ActionName | ControllerActionName | OwnActionName;
  /** This and `detail` are spans when they name other objects than the record's own. */
  reason: Text | string | null;
  outcome: Outcome;
  detail: Text | string;
  updatedAt: number;
  following: Following | FollowingRestart | null;
  /** The evidence that it saved. */
  capture: number | null;
};

export type Progress = Pick<AuditRecord, 'outcome' | 'detail' | 'following'>;

type Row = Omit<AuditRecord, 'following'> &
  Record<'following' | 'reasonSpans' | 'detailSpans', string | null>;

function spansOf(text: Text | string | null): string | null {
  return text === null || typeof text === 'string' ? null : JSON.stringify(text);
}

const SELECT = `SELECT id, at, actor, action, cluster, kind, namespace, name, reason, outcome, detail,
  updated_at AS updatedAt, following, capture, reason_spans AS reasonSpans, detail_spans AS detailSpans FROM audit`;

/** A record matches if it holds `text`, or has one of `actions` or `outcomes`. */
export type AuditSearch = { text: string; actions: string[]; outcomes: string[] };

/** `mayQuoteOthers`: a reason that names other objects may be searched too, which would reveal those names. */
export type AuditQuery = Paging & {
  places: Place[];
  search?: AuditSearch;
  mayQuoteOthers?: boolean;
  /** Only these, each as its cluster, a slash and its `idOf`. */
  objects?: string[];
};

const MATCHING = `WHERE ${isAmongPlaces('namespace')}
  AND (:objects IS NULL OR cluster || '/' || kind || '/' || namespace || '/' || name IN (SELECT value FROM json_each(:objects)))
  AND (:text = ''
  OR instr(lower(actor || ' ' || action || ' ' || namespace || '/' || name || ' '
    || iif(:mayQuoteOthers OR reason_spans IS NULL, coalesce(reason, ''), '') || ' ' || outcome), :text)
  OR action IN (SELECT value FROM json_each(:actions)) OR outcome IN (SELECT value FROM json_each(:outcomes)))`;

export class AuditStore {
  /** Outcomes that have not been written to disk yet. */
  private readonly unsaved = new Map<number, Progress & { updatedAt: number }>();

  constructor(
    private readonly sql: Prepare,
    private readonly durably: <T>(write: () => T) => T,
    private readonly deferred: Deferred,
  ) {}

  begin(record: ObjectKey & Pick<AuditRecord, 'at' | 'actor' | 'action' | 'reason'>): number {
    const insert = this.sql(
      `INSERT INTO audit (at, actor, action, cluster, kind, namespace, name, reason, reason_spans, outcome, detail, updated_at)
        VALUES (:at, :actor, :action, :cluster, :kind, :namespace, :name, :reason, :reasonSpans, 'pending', '', :at)`,
    );
    const { at, reason } = record;
    const row = {
      ...record,
      at: Math.round(at),
      reason: reason && plain(reason),
      reasonSpans: spansOf(reason),
    };
    return Number(this.durably(() => insert.run(row)).lastInsertRowid);
  }

  /** Never throws: the action has been taken, whether or not the disk has room to say so. */
  update(id: number, { outcome, detail, following }: Progress, at: number): void {
    const updatedAt = Math.round(at);
    this.unsaved.set(id, { outcome, detail, following, updatedAt });
    this.deferred.add(`audit ${id}`, () =>
      this.sql(
        'UPDATE audit SET outcome = ?, detail = ?, detail_spans = ?, following = ?, updated_at = ? WHERE id = ?',
      ).run(
        outcome,
        plain(detail),
        spansOf(detail),
        following && JSON.stringify(following),
        updatedAt,
        id,
      ),
    );
    if (this.deferred.flush()) this.unsaved.clear();
  }

  attach(id: number, capture: number): void {
    this.sql('UPDATE audit SET capture = ? WHERE id = ?').run(capture, id);
  }

  /** What was done to one object since a time, oldest first. */
  since(key: ObjectKey, action: AuditRecord['action'], at: number): AuditRecord[] {
    const { cluster, kind, namespace, name } = key;
    return this.sql<Row>(
      `${SELECT} WHERE cluster = ? AND action = ? AND at >= ? AND kind = ? AND namespace = ? AND name = ? ORDER BY id`,
    )
      .all(cluster, action, at, kind, namespace, name)
      .map((row) => this.toRecord(row));
  }

  /** Writes that a crash interrupted may or may not have reached the cluster. */
  markInterrupted(): void {
    const detail = 'Tagtrail stopped before it learnt whether the cluster took the change.';
    for (const { id, at } of this.sql<Row>(`${SELECT} WHERE outcome = 'pending'`).all())
      this.update(id, { outcome: 'error', detail, following: null }, at);
  }

  get(id: number): AuditRecord | null {
    const row = this.sql<Row>(`${SELECT} WHERE id = ?`).get(id);
    return row ? this.toRecord(row) : null;
  }

  following(cluster: string): AuditRecord[] {
    const stored = this.sql<{ id: number }>(
      'SELECT id FROM audit WHERE cluster = ? AND following IS NOT NULL',
    ).all(cluster);
    return [...new Set([...stored.map(({ id }) => id), ...this.unsaved.keys()])]
      .flatMap((id) => this.get(id) ?? [])
      .filter((record) => record.cluster === cluster && record.following !== null);
  }

  between(cluster: string, from: number, to: number): AuditRecord[] {
    return this.sql<Row>(`${SELECT} WHERE cluster = ? AND at BETWEEN ? AND ? ORDER BY id`)
      .all(cluster, from, to)
      .map((row) => this.toRecord(row));
  }

  places(): Place[] {
    return this.sql<Place>(
      `SELECT DISTINCT cluster, nullif(namespace, '') AS namespace FROM audit`,
    ).all();
  }

  /** Newest first. */
  page({ places, search, mayQuoteOthers, objects, limit, offset }: AuditQuery): Paged<AuditRecord> {
    const filter = {
      places: placesParameter(places),
      objects: objects ? JSON.stringify(objects) : null,
      text: search?.text ?? '',
      actions: JSON.stringify(search?.actions ?? []),
      outcomes: JSON.stringify(search?.outcomes ?? []),
      mayQuoteOthers: Number(mayQuoteOthers ?? false),
    };
    const rows = this.sql<Row>(
      `${SELECT} ${MATCHING} ORDER BY id DESC LIMIT :limit OFFSET :offset`,
    ).all({ ...filter, limit, offset });
    const counted = this.sql<{ total: number }>(
      `SELECT count(*) AS total FROM audit ${MATCHING}`,
    ).get(filter);
    return { items: rows.map((row) => this.toRecord(row)), total: counted?.total ?? 0 };
  }

  private toRecord({ following, reasonSpans, detailSpans, ...row }: Row): AuditRecord {
    return {
      ...row,
      ...(reasonSpans && { reason: JSON.parse(reasonSpans) as Text }),
      ...(detailSpans && { detail: JSON.parse(detailSpans) as Text }),
      following: following === null ? null : (JSON.parse(following) as AuditRecord['following']),
      ...this.unsaved.get(row.id),
    };
  }
}
