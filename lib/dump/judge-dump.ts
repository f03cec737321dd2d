import { ALL_KINDS, isImageKind } from '@/lib/flux/kinds';
import { keyOf, type ClusterObject } from '@/lib/flux/model';
import { emptyObjects, tableOf, type Snapshot, type Source } from '@/lib/flux/snapshot';
import { evaluate, reportOf } from '@/lib/rules/evaluate';
import type { Report } from '@/lib/rules/finding';
import { timeOfDump } from './dump-time';

const CLUSTER = 'dump';

export function snapshotOfDump(
  dumped: readonly ClusterObject[],
  at: number,
  namespaces: readonly string[] = [],
): Snapshot {
  const objects = emptyObjects();
  for (const object of dumped) {
    // Controllers and sources serve objects of other namespaces.
    const isShared = ['Deployment', 'Lease', 'GitRepository'].includes(object.kind);
    const isWanted = isShared || namespaces.length === 0 || namespaces.includes(object.namespace);
    if (isWanted) tableOf(objects, object.kind).set(keyOf(object), object);
  }
  const sources = ALL_KINDS.map((kind): Source => {
    const isPresent = dumped.some((object) => object.kind === kind);
    const known = { kind, namespace: null, apiVersion: null, error: null };
    return isPresent
      ? { ...known, state: 'live', asOf: at }
      : { ...known, state: 'omitted', asOf: null };
  });
  return { cluster: CLUSTER, context: null, isDump: true, now: at, sources, objects };
}

export function judgeDump(
  objects: readonly ClusterObject[],
  givenTime: number | null,
  namespaces: readonly string[],
): { report: Report; hasImageObjects: boolean } {
  const own = timeOfDump(objects);
  const at = givenTime ?? own?.at ?? Date.now();
  const snapshot = snapshotOfDump(objects, at, namespaces);
  const evaluation = evaluate({ snapshot, memory: null });
  if (givenTime === null && (own?.isFromAutomationsAlone ?? true)) {
    const problem = own
      ? 'Only the automations say when this dump was made, so if they had all hung together they would still look healthy.'
      : 'Nothing in this dump says when it was made.';
    const message = `${problem} Pass --at, or add leases or imagerepositories to the dump.`;
    evaluation.blindSpots.unshift({ cluster: CLUSTER, source: 'dump-time', message });
  }
  const atSource = givenTime !== null ? 'flag' : own ? 'newest-observation' : 'clock';
  const hasImageObjects = ALL_KINDS.some(
    (kind) => isImageKind(kind) && snapshot.objects[kind].size > 0,
  );
  return { report: reportOf(at, atSource, [evaluation]), hasImageObjects };
}
