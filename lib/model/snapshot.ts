import type { Clock } from '@/lib/model/tracking/clock';
import { MINUTE, SECOND } from '@/lib/text/time';
import type { Controller } from './controller-objects';
import type { Subject } from './finding';
import type { Ref } from './identity';
import { ALL_KINDS, APP_KINDS, isFluxKind, tablesOf, type Kind, type Table } from './kinds';
import { keyOf, type App, type ClusterObject, type FluxObject, type ObjectOf } from './objects';
import type { RequirePart } from './parts';

/**
 * Watches are kept short, because a watch that ends on schedule proves that the connection is alive. Bookmark
 * events arrive too irregularly to prove that.
 */
export const WATCH_SECONDS = 20;

/**
 * `absent` means that the cluster does not serve the kind, and `omitted` means that a dump does not contain
 * it. In the states `failing` and `forbidden`, the objects from the last successful read are kept.
 */
export type SourceState = 'syncing' | 'live' | 'absent' | 'omitted' | 'forbidden' | 'failing';

/** The state of reading one kind, in one namespace or in all. */
export type FeedStatus = {
  kind: Kind;
  namespace: string | null;
  state: SourceState;
  apiVersion: string | null;
  /** Every API version that the cluster serves the kind in. Null when that is not known. */
  served: readonly string[] | null;
  /**
   * The time to treat as "now" when evaluating these objects, by the API server's clock. Null if they were
   * never read.
   */
  asOf: number | null;
  error: string | null;
  /** On a live cluster, the clock that supplies `asOf`. */
  clock?: Clock;
};

export type Objects = { [K in Table]: Map<string, ObjectOf<K>> };

/**
 * The objects of one cluster. A snapshot is either fixed at one moment or live. A live snapshot tracks what
 * each computation reads, so that the computation can be rerun when that data changes.
 */
export type Snapshot = {
  cluster: string;
  /** The kubeconfig context, which is added to the commands that Tagtrail suggests. */
  context: string | null;
  isDump: boolean;
  now: number;
  sources: readonly FeedStatus[];
  objects: Objects;
  /** On a live cluster, the clock that supplies `now`. */
  clock?: Clock;
  /** Set if only some objects have been read. Tables and indexes call it with each part that is looked at. */
  require?: RequirePart;
};

export function emptyObjects(newTable = (): Map<string, ClusterObject> => new Map()): Objects {
  return Object.fromEntries(
    ALL_KINDS.flatMap(tablesOf).map((kind) => [kind, newTable()]),
  ) as Objects;
}

export function tableOf(objects: Objects, kind: Table): Map<string, ClusterObject> {
  return objects[kind];
}

export function all<K extends Table>(snapshot: Snapshot, kind: K): ObjectOf<K>[] {
  return [...snapshot.objects[kind].values()];
}

export function find<K extends Table>(snapshot: Snapshot, kind: K, ref: Ref): ObjectOf<K> | null {
  return snapshot.objects[kind].get(keyOf(ref)) ?? null;
}

export function allApps(snapshot: Snapshot): App[] {
  return APP_KINDS.flatMap((kind): App[] => all(snapshot, kind));
}

/** Finds the apps with a name, which is given as `NAMESPACE/NAME`, or as `NAME` for any namespace. */
export function appsNamed(snapshot: Snapshot, name: string): App[] {
  return name.includes('/')
    ? APP_KINDS.flatMap((kind): App | [] => snapshot.objects[kind].get(name) ?? [])
    : allApps(snapshot).filter((app) => app.name === name);
}

/**
 * Finds an app by name. If `kind` is not given and both exist, an ImagePolicy is preferred to an input
 * provider.
 */
export function findApp(snapshot: Snapshot, { kind, ...ref }: Ref & { kind?: string }): App | null {
  const kinds = APP_KINDS.filter((each) => (kind ?? each) === each);
  return kinds.map((each) => find(snapshot, each, ref)).find(Boolean) ?? null;
}

/** The Flux object that a finding is about. */
export function objectOf(
  snapshot: Snapshot,
  { object: { kind, namespace, name } }: { object: Subject },
): FluxObject | null {
  return isFluxKind(kind) ? find(snapshot, kind, { namespace: namespace ?? '', name }) : null;
}

/** The Flux object or controller that a finding is about. */
export function subjectIn(snapshot: Snapshot, subject: Subject): FluxObject | Controller | null {
  return subject.kind === 'Deployment'
    ? deploymentOf(snapshot, subject)
    : objectOf(snapshot, { object: subject });
}

/** The namespaces in which at least one object was read. */
export function listNamespaces({ objects }: Snapshot): Set<string> {
  const names = new Set<string>();
  for (const table of Object.keys(objects) as Table[])
    for (const { namespace } of tableOf(objects, table).values())
      if (namespace) names.add(namespace);
  return names;
}

export function deploymentOf(snapshot: Snapshot, { namespace, name }: Subject): Controller | null {
  return find(snapshot, 'Deployment', { namespace: namespace ?? '', name });
}

/** With many `-n` flags there are thousands of sources, and rules look them up for every object. */
const SOURCE_INDEXES = new WeakMap<
  readonly FeedStatus[],
  Map<Kind, Map<string | null, FeedStatus>>
>();

function indexSources(sources: readonly FeedStatus[]): Map<Kind, Map<string | null, FeedStatus>> {
  const index = new Map<Kind, Map<string | null, FeedStatus>>();
  for (const source of sources) {
    const ofKind = index.get(source.kind) ?? new Map<string | null, FeedStatus>();
    index.set(source.kind, ofKind);
    // The first source that covers a namespace is the one that counts.
    if (!ofKind.has(null) && !ofKind.has(source.namespace)) ofKind.set(source.namespace, source);
  }
  SOURCE_INDEXES.set(sources, index);
  return index;
}

export function sourceOf(
  snapshot: Snapshot,
  kind: Kind,
  namespace: string | null,
): FeedStatus | null {
  const { sources } = snapshot;
  const ofKind = (SOURCE_INDEXES.get(sources) ?? indexSources(sources)).get(kind);
  return ofKind?.get(namespace) ?? ofKind?.get(null) ?? null;
}

export type KindInNamespace = { kind: Kind; namespace: string | null };

/**
 * The time to use as "now" for a kind. It stops while the watch is down, so that lost updates do not look
 * like a stall.
 */
export function evaluatedAt(
  snapshot: Snapshot,
  { kind, namespace }: KindInNamespace,
): number | null {
  return sourceOf(snapshot, kind, namespace)?.asOf ?? null;
}

/**
 * Use this instead of comparing with `snapshot.now`. On a live cluster, the caller is then re-evaluated once
 * at the deadline, instead of on every clock tick.
 */
export function hasPassed(snapshot: Snapshot, deadline: number): boolean {
  // Reading `sources` makes the caller depend on them. They are replaced when the clock goes backwards, so a
  // deadline that had passed is then checked again.
  return snapshot.clock && snapshot.sources
    ? snapshot.clock.hasPassed(deadline)
    : snapshot.now > deadline;
}

/**
 * Like `hasPassed`, but uses the kind's own clock, which stops while its watch is down. Returns false if the
 * kind was never read.
 */
export function hasPassedFor(
  snapshot: Snapshot,
  { kind, namespace }: KindInNamespace,
  deadline: number,
): boolean {
  const source = sourceOf(snapshot, kind, namespace);
  return source?.clock ? source.clock.hasPassed(deadline) : (source?.asOf ?? -Infinity) > deadline;
}

/**
 * Like `hasPassedFor`, but on time. If no object of a kind changes, its clock advances only when a watch ends. So
 * this assumes that a live watch still works until it is due to end. Do not use it to conclude anything from silence.
 */
export function hasPassedWhileLive(
  snapshot: Snapshot,
  located: KindInNamespace,
  deadline: number,
): boolean {
  const isLive = sourceOf(snapshot, located.kind, located.namespace)?.state === 'live';
  return isLive
    ? hasPassed(snapshot, deadline) &&
        hasPassedFor(snapshot, located, deadline - WATCH_SECONDS * SECOND)
    : hasPassedFor(snapshot, located, deadline);
}

/**
 * Returns the current time rounded down to the minute. The caller is re-evaluated once a minute instead of on
 * every clock tick.
 */
export function thisMinute(snapshot: Snapshot): number {
  const now = snapshot.clock?.time ?? snapshot.now;
  const start = now - (now % MINUTE);
  hasPassed(snapshot, start + MINUTE - 1);
  return start;
}

/**
 * Returns whether a kind has been read in the given namespace. If it has, an object that is not in the
 * snapshot really does not exist.
 */
export function wasKindRead(snapshot: Snapshot, located: KindInNamespace): boolean {
  return hasPassedFor(snapshot, located, -Infinity);
}

export function isLive(snapshot: Snapshot, { kind, namespace }: KindInNamespace): boolean {
  return sourceOf(snapshot, kind, namespace)?.state === 'live';
}
