import type { Markers } from '@/lib/analysis/markers/marker';
import type { Metrics } from '@/lib/analysis/series/series';
import type { Report } from '@/lib/model/finding';
import { CONTROLLER_PARTS, tablesOf, WATCHED_KINDS } from '@/lib/model/kinds';
import { idOf, keyOf, type ClusterObject } from '@/lib/model/objects';
import { emptyObjects, tableOf, type Snapshot, type Source } from '@/lib/model/snapshot';
import { evaluate, reportOf, type Evaluation } from '@/lib/rules/evaluate';
import { InputError } from '@/lib/text/input-error';
import { describeUnknownNames } from '@/lib/text/unknown-names';
import { timeOfDump } from './dump-time';

const CLUSTER = 'dump';

export function snapshotOfDump(
  dumped: readonly ClusterObject[],
  at: number,
  namespaces: readonly string[] = [],
): Snapshot {
  const objects = emptyObjects();
  for (const object of dumped) {
    // These are kept from every namespace, since objects in the selected ones depend on them.
    const isShared = [
      'Deployment',
      'GitRepository',
      'HTTPRoute',
      'CustomResourceDefinition',
      ...CONTROLLER_PARTS,
    ].includes(object.kind);
    const isWanted = isShared || namespaces.length === 0 || namespaces.includes(object.namespace);
    if (isWanted) tableOf(objects, object.kind).set(keyOf(object), object);
  }
  const sources = WATCHED_KINDS.map((kind): Source => {
    const isPresent = dumped.some(
      (object) => object.kind !== 'AppPod' && tablesOf(kind).includes(object.kind),
    );
    const known = { kind, namespace: null, apiVersion: null, served: null, error: null };
    return isPresent
      ? { ...known, state: 'live', asOf: at }
      : { ...known, state: 'omitted', asOf: null };
  });
  return { cluster: CLUSTER, context: null, isDump: true, now: at, sources, objects };
}

export type DatedDump = {
  snapshot: Snapshot;
  atSource: Report['atSource'];
  /** Why the dump's time may be wrong. */
  doubt: string | null;
  /** Only the automations give the time, so a stall of all of them cannot be detected. */
  hidesStalls?: boolean;
};

export function dated(
  objects: readonly ClusterObject[],
  givenTime: number | null,
  namespaces: readonly string[],
): DatedDump {
  const known = objects.map(({ namespace }) => namespace).filter(Boolean);
  const unknown = describeUnknownNames('namespace', namespaces, known);
  if (unknown) throw new InputError(unknown);
  const own = timeOfDump(objects);
  const snapshot = snapshotOfDump(objects, givenTime ?? own?.at ?? Date.now(), namespaces);
  if (givenTime !== null) return { snapshot, atSource: 'flag', doubt: null };
  if (!own)
    return { snapshot, atSource: 'clock', doubt: 'Nothing in this dump says when it was made.' };
  const doubts = [
    own.outlier &&
      `${idOf(own.outlier)} is dated far ahead of everything else, so its time was left out.`,
    own.isFromAutomationsAlone &&
      'Only the automations say when this dump was made, so if they had all hung together they would still look healthy.',
  ];
  const doubt = doubts.filter(Boolean).join(' ') || null;
  return {
    snapshot,
    atSource: 'newest-observation',
    doubt,
    hidesStalls: own.isFromAutomationsAlone,
  };
}

/** Adds a blind spot if the dump's time may be wrong. */
export function reportOnDump(
  { snapshot, atSource, doubt }: DatedDump,
  evaluation: Evaluation,
): Report {
  const message = `${doubt} Pass --at, or add leases or imagerepositories to the dump.`;
  const timeSpots = doubt ? [{ cluster: CLUSTER, source: 'dump-time', message }] : [];
  return reportOf(snapshot.now, atSource, [
    { ...evaluation, blindSpots: [...timeSpots, ...evaluation.blindSpots] },
  ]);
}

export function judgeDump(dump: DatedDump, metrics?: Metrics, markers?: Markers): Report {
  return reportOnDump(dump, evaluate({ snapshot: dump.snapshot, memory: null, metrics, markers }));
}
