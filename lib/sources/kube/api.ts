import type { Pod } from '@/lib/model/controller-objects';
import type { Ref } from '@/lib/model/identity';
import { SECOND } from '@/lib/text/time';
import type { Outline } from './workload-protobuf';

/** How long a watch may overrun `WATCH_SECONDS` before it counts as dead. */
export const WATCH_GRACE = 10 * SECOND;

export type Resource = { apiVersion: string; plural: string };
export type ResourceQuery = {
  resource: Resource;
  namespace: string | null;
  fieldSelector?: string;
  labelSelector?: string;
  /** Lets the API server answer a list from its cache, which can be slightly behind etcd. */
  allowsCache?: boolean;
};
export type Page = { items: unknown[]; resourceVersion: string; next: string | null };
export type WatchEvent = { type: string; object: unknown };

export type PodRequest = { path: string; timeout: number; signal?: AbortSignal };
/**
 * Selects the log lines since a time, or the last `tail` lines. `previous` reads the log from before the
 * container's last restart.
 */
export type LogQuery = ({ since: number } | { tail: number }) & { previous?: boolean };

type CachedList<Result> = (
  query: ResourceQuery,
  version: string,
  signal: AbortSignal,
) => Promise<Result>;

/**
 * Lists that the API server answers from its cache, in one page. They are no older than the resource version
 * `version`, where '0' allows any. A list with a selector would otherwise go through every object in etcd.
 */
export type CachedLists = {
  objects: CachedList<Page>;
  /** The name and image of each object, as `kubectl get` shows them. Null if its table has no such column. */
  imageRows: CachedList<{ name: string; image: string }[] | null>;
  /** Null unless the resource is a built-in workload, and the server answers in protobuf. */
  outlines: CachedList<Outline[] | null>;
};

/** All the requests that Tagtrail makes to a cluster. The demo's simulated cluster implements this too. */
export interface KubeApi {
  /** The time on the API server's clock. */
  now(): number;
  /**
   * Returns a hash of the CA certificate that the API server is verified with, which helps to identify the
   * cluster. The simulated cluster does not implement this.
   */
  authority?(): Promise<string>;
  /** Every resource served in an API group, in each of its versions. */
  discover(group: string, signal: AbortSignal): Promise<Resource[]>;
  list(query: ResourceQuery, next: string | null, signal: AbortSignal): Promise<Page>;
  /** Like `list`, but an item may have only the fields that `parseWorkload` reads. */
  listAbridgedDeployments?(
    query: ResourceQuery,
    next: string | null,
    signal: AbortSignal,
  ): Promise<Page>;
  /** The simulated cluster does not have this, and is always read in full. */
  readonly cached?: CachedLists;
  /** Streams changes until the server closes the watch. The server is asked to close it after `seconds`. */
  watch(
    query: ResourceQuery,
    resourceVersion: string,
    seconds: number,
    signal: AbortSignal,
  ): AsyncIterable<WatchEvent>;
  /** Applies a JSON merge patch and returns the object. */
  patch(resource: Resource, ref: Ref, patch: object): Promise<unknown>;
  /** Creates an object, or a token or access review, and returns the response. */
  create(resource: Resource, namespace: string | null, body: object): Promise<unknown>;
  /** Deletes the pod only if its UID matches, so that a newer pod with the same name is never deleted. */
  deletePod(pod: Pod): Promise<void>;
  podLog(pod: Pod, query: LogQuery): AsyncIterable<string>;
  /** A GET to the port that a controller serves metrics and pprof on. */
  podGet(pod: Pod, request: PodRequest): AsyncIterable<string>;
  /** A GET to the port that a source-controller serves artifacts on. */
  podArtifact(pod: Pod, request: PodRequest): AsyncIterable<Uint8Array>;
}

/** Yields the items of each page of a list. */
export async function* listPages(
  api: KubeApi,
  query: ResourceQuery,
  signal: AbortSignal,
): AsyncGenerator<unknown[]> {
  let next: string | null = null;
  do {
    const page: Page = await api.list(query, next, signal);
    yield page.items;
    next = page.next;
  } while (next);
}

/** A failed request. `status` is the HTTP status code, or the kind of failure if there was no response. */
export class KubeError extends Error {
  constructor(
    readonly status: number | 'timeout' | 'network' | 'unreachable' | 'credentials',
    message: string,
    readonly retryAfter: number | null = null,
  ) {
    super(message);
  }
}

/**
 * Returns a KubeError's status. It avoids `instanceof KubeError`, because the pages and the server are
 * bundled separately and each bundle has its own copy of the class.
 */
export function statusOf(error: unknown): unknown {
  return error instanceof Error && 'status' in error ? error.status : null;
}
