import type { Report } from '@/lib/model/finding';
import { CONTROLLER_NAMESPACE_KINDS, tablesOf, WATCHED_KINDS } from '@/lib/model/kinds';
import { idOf, keyOf, type ClusterObject } from '@/lib/model/objects';
import { emptyObjects, tableOf, type Snapshot, type FeedStatus } from '@/lib/model/snapshot';
import type { Evaluation } from '@/lib/rules/evaluate';
import { InputError } from '@/lib/text/input-error';
import { describeUnknownNames } from '@/lib/text/unknown-names';
import { estimateDumpTime } from './dump-time';

const CLUSTER = 'dump';

export function buildDumpSnapshot(
  dumped: readonly ClusterObject[],
  at: number,
  namespaces: readonly string[] = [],
): Snapshot {
  const objects = emptyObjects();
  for (const object of dumped) {
    // These kinds are kept from every namespace, because objects in the selected namespaces depend on them.
    const isShared = [
      'Deployment',
      'GitRepository',
      'HTTPRoute',
      'CustomResourceDefinition',
      ...CONTROLLER_NAMESPACE_KINDS,
    ].includes(object.kind);
    const isWanted = isShared || namespaces.length === 0 || namespaces.includes(object.namespace);
    if (isWanted) tableOf(objects, object.kind).set(keyOf(object), object);
  }
  const sources = WATCHED_KINDS.map((kind): FeedStatus => {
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
  warning: string | null;
  /**
   * True if the dump's time comes only from automations. If they had all stalled, the stall would go
   * unnoticed.
   */
  hidesStalls?: boolean;
};

export function buildDatedDump(
  objects: readonly ClusterObject[],
  givenTime: number | null,
  namespaces: readonly string[],
): DatedDump {
  const known = objects.map(({ namespace }) => namespace).filter(Boolean);
  const unknown = describeUnknownNames('namespace', namespaces, known);
  if (unknown) throw new InputError(unknown);
  const estimate = estimateDumpTime(objects);
  const snapshot = buildDumpSnapshot(objects, givenTime ?? estimate?.at ?? Date.now(), namespaces);
  if (givenTime !== null) return { snapshot, atSource: 'flag', warning: null };
  if (!estimate)
    return {
      snapshot,
      atSource: 'clock',
      warning:
        'The dump has no timestamps that show when it was made, so the current time was used.',
    };
  const warnings = [
    estimate.outlier &&
      `${idOf(estimate.outlier)} has a timestamp far later than all the others, so it was ignored when estimating when the dump was made.`,
    estimate.isFromAutomationsAlone &&
      'The time of this dump was estimated only from when its automations last ran. If they had all stalled at the same time, they would still look healthy.',
  ];
  const warning = warnings.filter(Boolean).join(' ') || null;
  return {
    snapshot,
    atSource: 'newest-observation',
    warning,
    hidesStalls: estimate.isFromAutomationsAlone,
  };
}

/** Adds a blind spot if the dump's time may be wrong. */
export function withDumpTimeBlindSpot({ warning }: DatedDump, evaluation: Evaluation): Evaluation {
  if (!warning) return evaluation;
  const message = `${warning} Pass --at with the time of the dump, or add leases or imagerepositories to the dump.`;
  const spot = { cluster: CLUSTER, source: 'dump-time', message };
  return { ...evaluation, blindSpots: [spot, ...evaluation.blindSpots] };
}
