import type { Pod } from '@/lib/model/controller-objects';
import type { Ref } from '@/lib/model/identity';
import { SECOND } from '@/lib/text/time';

/**
 * Watches are short, so that one ending on time proves the connection is alive. Bookmarks are too
 * irregular for that.
 */
export const WATCH_SECONDS = 20;
/** How long a watch may overrun `WATCH_SECONDS` before it counts as dead. */
export const WATCH_GRACE = 10 * SECOND;

export type Resource = { apiVersion: string; plural: string };
export type ResourceQuery = {
  resource: Resource;
  namespace: string | null;
  fieldSelector?: string;
  labelSelector?: string;
};
export type Page = { items: unknown[]; resourceVersion: string; next: string | null };
export type WatchEvent = { type: string; object: unknown };

export type PodRequest = { path: string; timeout: number; signal?: AbortSignal };
/** Lines since a time, or the last `tail`. `previous` reads the container before its restart. */
export type LogQuery = ({ since: number } | { tail: number }) & { previous?: boolean };

/** Every request that Tagtrail makes to a cluster. The demo implements it too. */
export interface KubeApi {
  /** The time on the API server's clock. */
  now(): number;
  /** A digest of the certificate authority that the server is verified with. A simulated cluster has no identity, and lacks this. */
  authority?(): Promise<string>;
  /** Every resource served in an API group, in each of its versions. */
  discover(group: string, signal: AbortSignal): Promise<Resource[]>;
  list(query: ResourceQuery, next: string | null, signal: AbortSignal): Promise<Page>;
  /** Ends when the server closes the stream, which it is asked to do after `seconds`. */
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
  /** Deletes the pod by UID, so that a newer pod with the same name is safe. */
  deletePod(pod: Pod): Promise<void>;
  podLog(pod: Pod, query: LogQuery): AsyncIterable<string>;
  /** A GET to the port that a controller serves metrics and pprof on. */
  podGet(pod: Pod, request: PodRequest): AsyncIterable<string>;
  /** A GET to the port that a source-controller serves artifacts on. */
  podArtifact(pod: Pod, request: PodRequest): AsyncIterable<Uint8Array>;
}

/** `status` is the HTTP status, or says why there is none. */
export class KubeError extends Error {
  constructor(
    readonly status: number | 'timeout' | 'network' | 'unreachable' | 'credentials',
    message: string,
    readonly retryAfter: number | null = null,
  ) {
    super(message);
  }
}

/** Avoids `instanceof`: pages and the server are bundled separately, each with its own class. */
export function statusOf(error: unknown): unknown {
  return error instanceof Error && 'status' in error ? error.status : null;
}
