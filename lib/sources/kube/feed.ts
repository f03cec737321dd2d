// A feed lists and then watches one kind, either in one namespace or in all namespaces.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Ref } from '@/lib/model/identity';
import { KINDS, type Kind } from '@/lib/model/kinds';
import type { ClusterObject } from '@/lib/model/objects';
import { manifestOf, parseObject } from '@/lib/model/parse';
import { identity } from '@/lib/model/parse/common';
import { text } from '@/lib/model/parse/fields';
import { WATCH_SECONDS } from '@/lib/model/snapshot';
import { backOff, SECOND } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import { statusOf, WATCH_GRACE, type KubeApi, type ResourceQuery, type WatchEvent } from './api';
import type { Discovery } from './discovery';

const FIRST_RETRY = 500;
const LONGEST_RETRY = 10 * SECOND;
/** How often to poll a kind that is not installed, or that the account may list but not watch. */
const POLL_INTERVAL = 10 * SECOND;
/**
 * If a CRD seems to have disappeared, check again after this long. An API server serves no CRDs while it
 * starts.
 */
const ABSENCE_CONFIRMATION = 3 * SECOND;

/** What one feed reads. With `name`, it reads only that object. */
export type FeedScope = { kind: Kind; namespace: string | null; name?: string };

export type ResolvedQuery = ResourceQuery & { served: string[] };

/** Receives the results of a feed. All times are by the API server's clock. */
export interface FeedSink<Item = ClusterObject> {
  /** `served` is every version of the kind, starting with the one that was read. */
  listed(served: readonly string[], objects: Item[], at: number): void;
  changed(ref: Ref, object: Item | null, at: number): void;
  alive(at: number): void;
  absent(at: number): void;
  failed(state: 'forbidden' | 'failing', message: string): void;
}

/** The loop that lists a resource, watches it, and recovers from failures. */
export abstract class ListWatch<Item> {
  private failures = 0;
  private hasListed = false;

  constructor(
    protected readonly api: KubeApi,
    private readonly sink: FeedSink<Item>,
    protected readonly signal: AbortSignal,
  ) {}

  async readOnce(): Promise<void> {
    try {
      const query = await this.resolveQuery();
      if (query) await this.list(query);
      else this.sink.absent(this.api.now());
    } catch (error) {
      this.report(error);
    }
  }

  /** Runs until the signal aborts, and never rejects. */
  async follow(): Promise<void> {
    let needsConfirming = false;
    while (!this.signal.aborted) {
      let isWatching = false;
      try {
        const query = await this.resolveQuery();
        if (!query) {
          if (!needsConfirming) this.sink.absent(this.api.now());
          await this.pause(needsConfirming ? ABSENCE_CONFIRMATION : POLL_INTERVAL);
          needsConfirming = false;
          continue;
        }
        needsConfirming = true;
        const resourceVersion = await this.list(query);
        isWatching = true;
        await this.watch(query, resourceVersion);
      } catch (error) {
        needsConfirming = true;
        await this.recover(error, isWatching);
      }
    }
  }

  /** Returns null if the cluster does not serve the resource. */
  protected abstract resolveQuery(): Promise<ResolvedQuery | null>;

  /** Returns null for an object that is ignored. */
  protected abstract parse(item: unknown): Item | null;

  protected refOf(item: unknown): Ref {
    return identity(manifestOf(item));
  }

  /** Called before each list and each watch, so that a subclass can add a selector that changes over time. */
  protected async narrow(query: ResourceQuery): Promise<ResourceQuery> {
    return query;
  }

  private async recover(error: unknown, isWatching: boolean): Promise<void> {
    const status = statusOf(error);
    if (isWatching && status === 403 && this.failures > 0) return this.pause(POLL_INTERVAL);
    // A dropped or expired watch is normal. If something is really wrong, the next list fails too.
    const isRoutine = isWatching ? status !== 'timeout' : status === 410 && this.failures === 0;
    if (!isRoutine) this.report(error);
    const delay = backOff(FIRST_RETRY, LONGEST_RETRY, this.failures);
    this.failures += 1;
    return this.pause(delay * (0.5 + Math.random() / 2));
  }

  protected report(error: unknown): void {
    if (!this.signal.aborted)
      this.sink.failed(statusOf(error) === 403 ? 'forbidden' : 'failing', messageOf(error));
  }

  private async pause(duration: number): Promise<void> {
    await sleep(duration, null, { signal: this.signal }).catch(() => undefined);
  }

  /**
   * A long list costs the API server several times less from its cache than from etcd. Only the first list may use the
   * cache, because a later one could be older than the changes that the watch has already reported.
   */
  private async list(query: ResolvedQuery): Promise<string> {
    const allowsCache = !this.hasListed;
    this.hasListed = true;
    try {
      return await this.readPages(query, allowsCache);
    } catch (error) {
      // For a kind that seldom changes, etcd may no longer have the cache's version.
      if (allowsCache && statusOf(error) === 410) return this.readPages(query, false);
      throw error;
    }
  }

  private async readPages(query: ResolvedQuery, allowsCache: boolean): Promise<string> {
    const narrowed = await this.narrow(query);
    // The API server's clock may be unknown until the first response, so the start time is worked
    // out afterwards from the time elapsed.
    const startedAt = Date.now();
    const objects: Item[] = [];
    let page = await this.api.list(narrowed, null, this.signal);
    if (page.next && allowsCache)
      page = await this.api.list({ ...narrowed, allowsCache }, null, this.signal);
    for (;;) {
      for (const item of page.items) {
        const object = this.parse(item);
        if (object) objects.push(object);
      }
      if (!page.next) break;
      page = await this.api.list(narrowed, page.next, this.signal);
    }
    this.sink.listed(query.served, objects, this.api.now() - (Date.now() - startedAt));
    return page.resourceVersion;
  }

  /** Watches for changes, and returns when the objects have to be listed again. */
  private async watch(query: ResolvedQuery, listedVersion: string): Promise<void> {
    let resourceVersion = listedVersion;
    while (!this.signal.aborted) {
      const narrowed = await this.narrow(query);
      const endsAt = this.api.now() + WATCH_SECONDS * SECOND;
      // After the machine sleeps, buffered events are old and do not prove the watch is alive.
      const hasSlept = (): boolean => this.api.now() > endsAt + WATCH_GRACE;
      for await (const event of this.api.watch(
        narrowed,
        resourceVersion,
        WATCH_SECONDS,
        this.signal,
      )) {
        if (hasSlept()) return;
        resourceVersion = this.apply(event) || resourceVersion;
      }
      if (hasSlept()) return;
      if (this.api.now() >= endsAt - WATCH_GRACE) {
        this.sink.alive(this.api.now());
        this.failures = 0;
        continue;
      }
      // The server closes watches early when it stops, and when a CRD changes.
      this.failures += 1;
      await this.pause(Math.min(FIRST_RETRY * this.failures, LONGEST_RETRY));
      const located = await this.resolveQuery();
      if (this.failures > 1 || located?.served.join() !== query.served.join()) return;
    }
  }

  private apply({ type, object }: WatchEvent): string {
    const now = this.api.now();
    if (type !== 'BOOKMARK')
      this.sink.changed(this.refOf(object), type === 'DELETED' ? null : this.parse(object), now);
    this.sink.alive(now);
    return text(manifestOf(object).metadata.resourceVersion);
  }
}

/** Reads one kind as Tagtrail's model objects. */
export class Feed extends ListWatch<ClusterObject> {
  constructor(
    api: KubeApi,
    private readonly discovery: Discovery,
    protected readonly scope: FeedScope,
    sink: FeedSink,
    signal: AbortSignal,
  ) {
    super(api, sink, signal);
  }

  protected async resolveQuery(): Promise<ResolvedQuery | null> {
    const { kind, namespace, name } = this.scope;
    const resources = await this.discovery.resourcesOf(kind);
    const [resource] = resources;
    const info = KINDS[kind];
    const fieldSelector =
      'about' in info ? `involvedObject.kind=${info.about}` : name && `metadata.name=${name}`;
    return resource
      ? {
          resource,
          namespace,
          fieldSelector,
          served: resources.map(({ apiVersion }) => apiVersion),
        }
      : null;
  }

  protected parse(item: unknown): ClusterObject | null {
    return parseObject(this.scope.kind, item);
  }

  protected override refOf(item: unknown): Ref {
    const ref = super.refOf(item);
    // A Namespace object is stored under its own namespace, so that the tenants of that namespace can see it.
    return this.scope.kind === 'Namespace' ? { ...ref, namespace: ref.name } : ref;
  }
}
