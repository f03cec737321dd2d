// Holds one cluster's objects, and tracks how current each feed (a list-and-watch loop) is.
import { isDeepStrictEqual } from 'node:util';
import type { Ref } from '@/lib/model/identity';
import { ALL_KINDS, tablesOf, type Kind, type Table } from '@/lib/model/kinds';
import { idOf, keyOf, type ClusterObject } from '@/lib/model/objects';
import { intern } from '@/lib/model/share-parts';
import {
  emptyObjects,
  tableOf,
  WATCH_SECONDS,
  type Snapshot,
  type FeedStatus,
} from '@/lib/model/snapshot';
import { SECOND } from '@/lib/text/time';
import { WATCH_GRACE } from './api';
import { MIN_CLOCK_LAG, withClockLag } from './clock-lag';
import type { FeedSink, FeedScope } from './feed';

/** A feed with no activity for this long counts as disconnected. */
export const SILENCE_LIMIT = WATCH_SECONDS * SECOND + 2 * WATCH_GRACE;
/** How long the controllers get to reconnect and catch up after an API server outage. */
const SETTLING_TIME = 90 * SECOND;

/** `liveAt` is when the feed was last known to be connected, before this change. */
export type Change = { at: number } & (
  | {
      type: 'listed';
      scope: FeedScope;
      objects: ClusterObject[];
      liveAt: number | null;
      wasInterrupted: boolean;
    }
  | { type: 'changed'; object: ClusterObject }
  | { type: 'removed'; object: ClusterObject }
  | { type: 'lost'; scope: FeedScope; liveAt: number | null }
);

type FeedState = Omit<FeedStatus, 'asOf'> &
  FeedScope & {
    liveAt: number | null;
    /**
     * Set after an outage, to give the controllers time to catch up. Until the time `until`, objects are
     * evaluated as of `asOf`, the last moment before the outage.
     */
    settling: { asOf: number; until: number; firstUntil: number } | null;
  };

function covers({ namespace, name }: FeedScope, object: Ref): boolean {
  return (
    (namespace ?? object.namespace) === object.namespace && (name ?? object.name) === object.name
  );
}

type ReferencedNamespaces = { controllers: Set<string>; gitSources: Set<string> };

export class ClusterState {
  private cachedReferenced: ReferencedNamespaces | null = null;
  private readonly objects = emptyObjects();
  private readonly feeds: FeedState[] = [];
  constructor(
    private readonly identity: Pick<Snapshot, 'cluster' | 'context'>,
    private readonly onChange: (change: Change) => void = () => undefined,
  ) {}

  /** True while some feed has neither synced nor failed yet. */
  get isSyncing(): boolean {
    return this.feeds.length === 0 || this.feeds.some(({ state }) => state === 'syncing');
  }

  /** The namespaces of the controllers, and of the Git sources that automations refer to. */
  get referenced(): ReferencedNamespaces {
    const { Deployment, ImageUpdateAutomation } = this.objects;
    return (this.cachedReferenced ??= {
      controllers: new Set([...Deployment.values()].map(({ namespace }) => namespace)),
      gitSources: new Set(
        [...ImageUpdateAutomation.values()].map(({ source }) => source.namespace),
      ),
    });
  }

  liveTimes(kind: Kind): { namespace: string | null; liveAt: number }[] {
    return this.feeds
      .filter((feed) => feed.kind === kind)
      .flatMap(({ namespace, liveAt }) => (liveAt === null ? [] : [{ namespace, liveAt }]));
  }

  /** Returns a copy of the current state. Later changes to the cluster do not affect the copy. */
  snapshot(now: number): Snapshot {
    const objects = emptyObjects();
    for (const table of ALL_KINDS.flatMap(tablesOf))
      for (const [key, object] of tableOf(this.objects, table))
        tableOf(objects, table).set(key, object);
    return { ...this.identity, isDump: false, now, sources: this.sourcesAt(now), objects };
  }

  sourcesAt(now: number): FeedStatus[] {
    return this.feeds.map((feed): FeedStatus => {
      const { kind, namespace, apiVersion, served, liveAt, settling } = feed;
      const asOf = settling && now < settling.until ? settling.asOf : liveAt;
      const isSilent = feed.state === 'live' && now - (liveAt ?? 0) > SILENCE_LIMIT;
      const state = isSilent ? 'failing' : feed.state;
      const error = isSilent ? 'The API server has stopped sending updates.' : feed.error;
      return { kind, namespace, state, apiVersion, served, asOf, error };
    });
  }

  sinkFor(scope: FeedScope, now: () => number): FeedSink {
    const feed: FeedState = {
      ...scope,
      state: 'syncing',
      apiVersion: null,
      served: null,
      error: null,
      liveAt: null,
      settling: null,
    };
    this.feeds.push(feed);
    return {
      listed: (served, objects, at) => this.replace(feed, served, objects, at, now()),
      absent: (at) => this.replace(feed, [], [], at, now()),
      changed: (ref, object, at) => {
        for (const table of tablesOf(scope.kind)) {
          if (object?.kind === table)
            this.onChange({ type: 'changed', object: this.keep(object, at), at });
          else this.remove(table, keyOf(ref), at);
        }
      },
      alive: (at) => {
        feed.liveAt = at;
      },
      failed: (state, error) => {
        Object.assign(feed, { state, error });
        this.onChange({ type: 'lost', scope, liveAt: feed.liveAt, at: now() });
      },
    };
  }

  /** Removes a feed that is forbidden and has never listed anything. Returns whether it did. */
  dropIfForbidden({ kind, namespace }: FeedScope): boolean {
    const index = this.feeds.findIndex(
      (feed) =>
        feed.kind === kind &&
        feed.namespace === namespace &&
        feed.state === 'forbidden' &&
        feed.liveAt === null,
    );
    if (index >= 0) this.feeds.splice(index, 1);
    return index >= 0;
  }

  /**
   * Stores the object and returns the stored copy. If nothing changed, the previous copy is kept, so that the
   * checks that read it do not run again.
   */
  private keep(object: ClusterObject, seenAt: number | null): ClusterObject {
    const [table, key] = [tableOf(this.objects, object.kind), keyOf(object)];
    const earlier = table.get(key);
    const fresh = withClockLag(earlier, object, seenAt);
    if (earlier && isDeepStrictEqual(earlier, fresh)) return earlier;
    table.set(earlier ? key : intern(key), fresh);
    const sourceIn = (each?: ClusterObject): string | null =>
      each?.kind === 'ImageUpdateAutomation' ? each.source.namespace : null;
    if (!earlier || sourceIn(earlier) !== sourceIn(fresh)) this.cachedReferenced = null;
    return fresh;
  }

  private remove(kind: Table, key: string, at: number): void {
    const table = tableOf(this.objects, kind);
    const object = table.get(key);
    if (!object) return;
    table.delete(key);
    this.cachedReferenced = null;

    this.onChange({ type: 'removed', object, at });
  }

  private replace(
    feed: FeedState,
    served: readonly string[],
    objects: ClusterObject[],
    at: number,
    now: number,
  ): void {
    const { kind, namespace, liveAt, state } = feed;
    const listed = new Set(objects.map(idOf));
    for (const table of tablesOf(kind)) {
      for (const [key, object] of tableOf(this.objects, table)) {
        if (covers(feed, object) && !listed.has(idOf(object))) this.remove(table, key, now);
      }
    }
    const seenAt = liveAt !== null && at - liveAt < MIN_CLOCK_LAG / 2 ? at : null;
    const kept = objects.map((object) => this.keep(object, seenAt));

    const hasFailed = state === 'failing' || state === 'forbidden';
    const wasInterrupted = liveAt === null || hasFailed || at - liveAt > SILENCE_LIMIT;
    if (wasInterrupted && liveAt !== null) {
      const until = now + Math.min(at - liveAt, SETTLING_TIME);
      // A new outage extends the settling period only if it began during the original period. Otherwise a
      // watch that keeps failing would stop the evaluation time from ever advancing.
      feed.settling =
        feed.settling && liveAt < feed.settling.firstUntil
          ? { ...feed.settling, until }
          : { asOf: liveAt, until, firstUntil: until };
    }
    Object.assign(feed, {
      state: served.length > 0 ? 'live' : 'absent',
      apiVersion: served[0] ?? null,
      served,
      error: null,
      liveAt: at,
    });
    this.onChange({
      type: 'listed',
      scope: { kind, namespace },
      objects: kept,
      liveAt,
      wasInterrupted,
      at: now,
    });
  }
}
