// Starts one feed (a list-and-watch loop) for each kind and namespace that Tagtrail needs.
import { setMaxListeners } from 'node:events';
import {
  CONTROLLER_NAMESPACE_KINDS,
  DEFAULT_FLUX_NAMESPACE,
  KINDS,
  WATCHED_KINDS,
  type Kind,
} from '@/lib/model/kinds';
import type { KubeApi } from './api';
import type { ClusterState } from './cluster-state';
import { Discovery } from './discovery';
import { Feed, type FeedScope } from './feed';

/** Returns the namespaces to read a kind in, where null means cluster-wide. An empty `namespaces` means all. */
function namespacesFor(
  kind: Kind,
  namespaces: readonly string[],
  referenced: ClusterState['referenced'],
): readonly (string | null)[] {
  // A cluster has many objects of these kinds, so read them only in namespaces that may hold a Flux
  // controller.
  if (CONTROLLER_NAMESPACE_KINDS.includes(kind))
    return [DEFAULT_FLUX_NAMESPACE, ...referenced.controllers];
  if (namespaces.length === 0) return [null];
  if (kind === 'Deployment' || kind === 'HTTPRoute') return [...namespaces, DEFAULT_FLUX_NAMESPACE];
  // An automation's deadline depends on the timeout of its GitRepository, which may be in another namespace.
  return kind === 'GitRepository' ? [...namespaces, ...referenced.gitSources] : namespaces;
}

export class ClusterReader {
  private readonly stopping = new AbortController();
  private readonly discovery: Discovery;
  private readonly started = new Map<
    string,
    { scope: FeedScope; ending: AbortController; feed: Feed }
  >();

  constructor(
    private readonly api: KubeApi,
    private readonly state: ClusterState,
    private readonly namespaces: readonly string[],
  ) {
    setMaxListeners(0, this.stopping.signal);
    this.discovery = new Discovery(api, this.stopping.signal);
  }

  async readOnce(): Promise<void> {
    for (let feeds = this.newFeeds(); feeds.length > 0; feeds = this.newFeeds()) {
      await Promise.all(feeds.map((feed) => feed.readOnce()));
    }
  }

  async readAgain(kind: Kind): Promise<void> {
    await Promise.all(
      [...this.started.values()]
        .filter(({ scope }) => scope.kind === kind)
        .map(({ feed }) => feed.readOnce()),
    );
  }

  /** Starts the feeds that are not running yet. Call it again when objects change. */
  follow(): void {
    for (const feed of this.newFeeds()) void feed.follow();
  }

  stop(): void {
    this.stopping.abort();
    for (const { ending } of this.started.values()) ending.abort();
  }

  private newFeeds(): Feed[] {
    if (this.stopping.signal.aborted) return [];
    const feeds: Feed[] = [];
    const { referenced } = this.state;
    const scopes = WATCHED_KINDS.flatMap((kind): FeedScope[] => {
      const info = KINDS[kind];
      if (kind === 'Namespace' && this.namespaces.length > 0)
        return this.namespaces.map((name) => ({ kind, namespace: null, name }));
      return 'names' in info
        ? info.names.map((name) => ({ kind, namespace: null, name }))
        : namespacesFor(kind, this.namespaces, referenced).map((namespace) => ({
            kind,
            namespace,
          }));
    });
    const wanted = new Map(
      scopes.map((scope) => [`${scope.kind}/${scope.namespace ?? scope.name ?? ''}`, scope]),
    );
    this.endUnwanted(wanted);
    for (const [key, scope] of wanted) {
      if (this.started.has(key)) continue;
      const ending = new AbortController();

      const sink = this.state.sinkFor(scope, () => this.api.now());
      const feed = new Feed(this.api, this.discovery, scope, sink, ending.signal);
      this.started.set(key, { scope, ending, feed });
      feeds.push(feed);
    }
    return feeds;
  }

  /** Stops forbidden feeds that are no longer needed, so a corrected typo leaves no blind spot. */
  private endUnwanted(wanted: ReadonlyMap<string, FeedScope>): void {
    for (const [key, { scope, ending }] of this.started) {
      if (wanted.has(key) || !this.state.dropIfForbidden(scope)) continue;
      ending.abort();
      this.started.delete(key);
    }
  }
}
