import type { Clock } from '@/lib/model/tracking/clock';
import { MINUTE } from '@/lib/text/time';
import type { Controller } from './controller-objects';
import type { Subject } from './finding';
import type { Ref } from './identity';
import { ALL_KINDS, APP_KINDS, isFluxKind, tablesOf, type Kind, type Table } from './kinds';
import { keyOf, type App, type ClusterObject, type FluxObject, type ObjectOf } from './objects';

/**
 * `absent`: the cluster does not serve the kind. `omitted`: a dump does not hold it.
 * `failing` and `forbidden` keep the objects from when the source was last live.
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
  /** The moment its objects are judged at, on the API server's clock. Null if never read. */
  asOf: number | null;
  error: string | null;
  /** Behind `asOf`, on a live cluster. */
  clock?: Clock;
};

export type Objects = { [K in Table]: Map<string, ObjectOf<K>> };

/** One cluster: either fixed at one moment, or the engine's live one, which notes who reads what. */
export type Snapshot = {
  cluster: string;
  /** The kubeconfig context, for the commands that are suggested. */
  context: string | null;
  isDump: boolean;
  now: number;
  sources: readonly FeedStatus[];
  objects: Objects;
  /** Behind `now`, on a live cluster. */
  clock?: Clock;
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

/** A policy comes before an input provider of the same name, unless `kind` says otherwise. */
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

export function sourceOf(
  snapshot: Snapshot,
  kind: Kind,
  namespace: string | null,
): FeedStatus | null {
  const covers = (source: FeedStatus): boolean =>
    source.kind === kind && (source.namespace === null || source.namespace === namespace);
  return snapshot.sources.find(covers) ?? null;
}

export type KindInNamespace = { kind: Kind; namespace: string | null };

/**
 * The time to use as "now" for a kind. It stops while the watch is down, so that lost updates do not look like a
 * stall.
 */
export function evaluatedAt(
  snapshot: Snapshot,
  { kind, namespace }: KindInNamespace,
): number | null {
  return sourceOf(snapshot, kind, namespace)?.asOf ?? null;
}

/** Prefer this to reading `now`: on a live cluster the caller then runs again at the deadline, not at every tick. */
export function hasPassed(snapshot: Snapshot, deadline: number): boolean {
  // The sources are replaced when a clock goes back, which undoes a deadline that had passed.
  return snapshot.clock && snapshot.sources
    ? snapshot.clock.hasPassed(deadline)
    : snapshot.now > deadline;
}

/** `hasPassed` by the time that a kind is judged at. False for a kind that was never read. */
export function hasPassedFor(
  snapshot: Snapshot,
  { kind, namespace }: KindInNamespace,
  deadline: number,
): boolean {
  const source = sourceOf(snapshot, kind, namespace);
  return source?.clock ? source.clock.hasPassed(deadline) : (source?.asOf ?? -Infinity) > deadline;
}

/** The time to the minute, for what need not run again at every tick. */
export function thisMinute(snapshot: Snapshot): number {
  const now = snapshot.clock?.time ?? snapshot.now;
  const start = now - (now % MINUTE);
  hasPassed(snapshot, start + MINUTE - 1);
  return start;
}

/** Whether a kind has been read where an object of it would be, so that its absence means something. */
export function wasKindRead(snapshot: Snapshot, located: KindInNamespace): boolean {
  return hasPassedFor(snapshot, located, -Infinity);
}

export function isLive(snapshot: Snapshot, { kind, namespace }: KindInNamespace): boolean {
  return sourceOf(snapshot, kind, namespace)?.state === 'live';
}
