import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { Pod } from '@/lib/model/controller-objects';
import type { Ref } from '@/lib/model/identity';
import { FIELD_MANAGER } from '@/lib/model/kinds';
import { text } from '@/lib/model/parse/fields';
import { formatTime, MINUTE, SECOND } from '@/lib/text/time';
import {
  KubeError,
  statusOf,
  WATCH_GRACE,
  type CachedLists,
  type KubeApi,
  type LogQuery,
  type Page,
  type PodRequest,
  type ResourceQuery,
  type Resource,
  type WatchEvent,
} from './api';
import { ClusterCredentials } from './credentials';
import type { KubeconfigTarget } from './kubeconfig';
import { readString, unwrap } from './protobuf';
import { ARTIFACT_SERVER, METRICS_SERVER, podPath, readFromPod } from './reach-pod';
import { Transport, type Call } from './transport';
import { OUTLINE_READERS, readDeploymentList } from './workload-protobuf';

/** The first page from etcd is small, because a longer list is usually started again from the cache. */
const FIRST_PAGE_SIZE = 50;
const PAGE_SIZE = 500;
const ABRIDGED_PAGE_SIZE = 1000;
/** Version 0 would also allow any version, but the API server would then ignore the page size. */
const ANY_VERSION = { resourceVersion: '1', resourceVersionMatch: 'NotOlderThan' };
const PROTOBUF = { prefer: 'application/vnd.kubernetes.protobuf', encoding: 'latin1' } as const;
const REQUEST_TIMEOUT = 20 * SECOND;
const LONG_LIST_TIMEOUT = MINUTE;
const LOG_TIMEOUT = 10 * SECOND;
const THROTTLE_RETRIES = 3;
const LONGEST_THROTTLE = 5 * SECOND;

const groupSchema = z.object({ versions: z.array(z.object({ groupVersion: z.string() })) });
const resourcesSchema = z.object({ resources: z.array(z.object({ name: z.string() })) });
const pageSchema = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().nullish() }),
  items: z.custom<unknown[]>(Array.isArray).nullable(),
});
const tableSchema = z.object({
  columnDefinitions: z.array(z.object({ name: z.string() })).nullish(),
  rows: z.custom<{ cells: unknown[] }[]>(Array.isArray).nullish(),
});
const eventSchema = z.object({ type: z.string(), object: z.unknown() });
const watchErrorSchema = z.object({
  code: z.number().catch(500),
  message: z.string().catch('The watch failed'),
});

function decode<T>(schema: z.ZodType<T>, body: string): T {
  try {
    return schema.parse(JSON.parse(body));
  } catch {
    throw new KubeError(
      'network',
      'The response is not from a Kubernetes API server. Check the server address in the kubeconfig.',
    );
  }
}

function pathOf({ apiVersion, plural }: Resource, namespace: string | null): string {
  const root = apiVersion.includes('/') ? '/apis' : '/api';
  const scope = namespace === null ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${root}/${apiVersion}${scope}/${plural}`;
}

function collectionPath(
  { resource, namespace, fieldSelector, labelSelector }: ResourceQuery,
  parameters: Record<string, string>,
): string {
  const search = new URLSearchParams({
    ...parameters,
    ...(fieldSelector && { fieldSelector }),
    ...(labelSelector && { labelSelector }),
  });
  return `${pathOf(resource, namespace)}?${search.toString()}`;
}

function toPage({ metadata, items }: z.infer<typeof pageSchema>): Page {
  return {
    items: items ?? [],
    resourceVersion: metadata.resourceVersion,
    next: metadata.continue || null,
  };
}

function pageCall(
  query: ResourceQuery,
  next: string | null,
  signal: AbortSignal,
  size: number,
): Call {
  const path = collectionPath(query, {
    limit: String(next || query.allowsCache ? size : FIRST_PAGE_SIZE),
    ...(next ? { continue: next } : query.allowsCache && ANY_VERSION),
  });
  return { path, signal, compressed: true, isPooled: true, timeout: REQUEST_TIMEOUT };
}

function cachedListCall(
  query: ResourceQuery,
  resourceVersion: string,
  signal: AbortSignal,
  parameters: Record<string, string> = {},
): Call {
  const path = collectionPath(query, {
    resourceVersion,
    resourceVersionMatch: 'NotOlderThan',
    ...parameters,
  });
  return { path, signal, compressed: true, isPooled: true, timeout: LONG_LIST_TIMEOUT };
}

/** The client for a real API server. `reload` reads the kubeconfig again when the credentials are rejected. */
export class HttpApi implements KubeApi {
  private readonly credentials: ClusterCredentials;
  private readonly transport: Transport;
  private readonly isInCluster: boolean;

  readonly cached: CachedLists = {
    objects: async (...list) => toPage(await this.read(pageSchema, cachedListCall(...list))),
    imageRows: async (...list) => {
      const { columnDefinitions, rows } = await this.read(tableSchema, {
        ...cachedListCall(...list, { includeObject: 'None' }),
        prefer: 'application/json;as=Table;v=v1;g=meta.k8s.io',
      });
      const column =
        columnDefinitions?.findIndex(({ name }) => /^(Latest)?Image$/.test(name)) ?? -1;
      if (column < 0) return null;
      return (rows ?? []).map(({ cells }) => ({
        name: text(cells[0]),
        image: text(cells[column]),
      }));
    },
    outlines: async (query, ...rest) => {
      const read = OUTLINE_READERS[query.resource.plural];
      if (!read) return null;
      const list = unwrap(await this.readBody({ ...cachedListCall(query, ...rest), ...PROTOBUF }));
      return list === null ? null : read(list);
    },
  };

  constructor(target: KubeconfigTarget, reload?: () => KubeconfigTarget) {
    this.credentials = new ClusterCredentials(target, reload);
    this.transport = new Transport(target.cluster.server, this.credentials);
    this.isInCluster = target.context === null;
  }

  now(): number {
    return this.transport.now();
  }

  async authority(): Promise<string> {
    const { ca = '' } = await this.credentials.options();
    return createHash('sha256').update(String(ca)).digest('hex');
  }

  async discover(group: string, signal: AbortSignal): Promise<Resource[]> {
    const found = await this.readIfServed(groupSchema, {
      path: `/apis/${group}`,
      signal,
      isPooled: true,
    });
    // Check that the server is a Kubernetes API server. Otherwise a 404 from some other server would be
    // reported as "Flux is not installed".
    if (!found)
      await this.read(z.object({ versions: z.array(z.string()) }), {
        path: '/api',
        signal,
        isPooled: true,
      });
    const versions = (found?.versions ?? []).map(async ({ groupVersion: apiVersion }) => {
      const served = await this.readIfServed(resourcesSchema, {
        path: `/apis/${apiVersion}`,
        signal,
        isPooled: true,
      });
      return (served?.resources ?? []).map(({ name }) => ({ apiVersion, plural: name }));
    });
    return (await Promise.all(versions)).flat();
  }

  async list(query: ResourceQuery, next: string | null, signal: AbortSignal): Promise<Page> {
    return toPage(await this.read(pageSchema, pageCall(query, next, signal, PAGE_SIZE)));
  }

  async listAbridgedDeployments(
    query: ResourceQuery,
    next: string | null,
    signal: AbortSignal,
  ): Promise<Page> {
    const body = await this.readBody({
      ...pageCall(query, next, signal, ABRIDGED_PAGE_SIZE),
      ...PROTOBUF,
      timeout: LONG_LIST_TIMEOUT,
    });
    const list = unwrap(body);
    return toPage(
      list === null
        ? decode(pageSchema, readString(body))
        : pageSchema.parse({ items: null, ...readDeploymentList(list) }),
    );
  }

  async *watch(
    query: ResourceQuery,
    resourceVersion: string,
    seconds: number,
    signal: AbortSignal,
  ): AsyncGenerator<WatchEvent> {
    const path = collectionPath(query, {
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion,
      timeoutSeconds: String(seconds),
    });
    let unfinished = '';
    for await (const piece of this.transport.stream({
      path,
      signal,
      timeout: seconds * SECOND + WATCH_GRACE,
      isPooled: true,
    })) {
      const lines = (unfinished + piece).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines.filter(Boolean)) {
        const event = decode(eventSchema, line);
        if (event.type === 'ERROR') {
          const { code, message } = watchErrorSchema.parse(event.object);
          throw new KubeError(code, `${message}.`);
        }
        yield event;
      }
    }
  }

  patch(resource: Resource, { namespace, name }: Ref, patch: object): Promise<unknown> {
    const path = `${pathOf(resource, namespace)}/${encodeURIComponent(name)}?fieldManager=${FIELD_MANAGER}`;
    return this.read(z.unknown(), { path, write: { method: 'PATCH', body: patch } });
  }

  create(resource: Resource, namespace: string | null, body: object): Promise<unknown> {
    const path = `${pathOf(resource, namespace)}?fieldManager=${FIELD_MANAGER}`;
    return this.read(z.unknown(), {
      path,
      write: { method: 'POST', body },
      isPooled: namespace === null,
    });
  }

  async deletePod(pod: Pod): Promise<void> {
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid: pod.uid } };
    await this.read(z.unknown(), { path: podPath(pod), write: { method: 'DELETE', body } });
  }

  podLog(pod: Pod, query: LogQuery): AsyncIterable<string> {
    const search = new URLSearchParams({
      container: pod.container,
      previous: String(query.previous ?? false),
      ...('tail' in query
        ? { tailLines: String(query.tail) }
        : { sinceTime: formatTime(query.since - (query.since % SECOND)) }),
    });
    const path = `${podPath(pod)}/log?${search.toString()}`;
    return this.transport.stream({ path, timeout: LOG_TIMEOUT });
  }

  podGet(pod: Pod, request: PodRequest): AsyncIterable<string> {
    return readFromPod(this.isInCluster ? null : this.transport, pod, METRICS_SERVER, request);
  }

  podArtifact(pod: Pod, request: PodRequest): AsyncIterable<Uint8Array> {
    return readFromPod(this.isInCluster ? null : this.transport, pod, ARTIFACT_SERVER, request);
  }

  private async read<T>(schema: z.ZodType<T>, call: Omit<Call, 'timeout'>): Promise<T> {
    return decode(schema, await this.readBody({ timeout: REQUEST_TIMEOUT, ...call }));
  }

  private async readBody(call: Call, attempt = 0): Promise<string> {
    try {
      let body = '';
      for await (const piece of this.transport.stream(call)) body += piece;
      return body;
    } catch (error) {
      if (!(error instanceof KubeError) || error.status !== 429 || attempt === THROTTLE_RETRIES)
        throw error;
      await sleep(Math.min(error.retryAfter ?? SECOND, LONGEST_THROTTLE), null, {
        signal: call.signal,
      });
      return this.readBody(call, attempt + 1);
    }
  }

  private async readIfServed<T>(
    schema: z.ZodType<T>,
    call: Omit<Call, 'timeout'>,
  ): Promise<T | null> {
    try {
      return await this.read(schema, call);
    } catch (error) {
      if (statusOf(error) === 404) return null;
      throw error;
    }
  }
}
