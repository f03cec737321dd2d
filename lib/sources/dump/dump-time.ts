// A dump does not record when it was made, so its newest timestamp is used instead.
import { FLUX_KINDS, isFluxKind } from '@/lib/model/kinds';
import type { ClusterObject } from '@/lib/model/objects';
import { HOUR, latest, MINUTE } from '@/lib/text/time';

/** A timestamp within this distance of the dump's newest timestamp confirms when the dump was made. */
const TOLERANCE = 2 * MINUTE;

function observedAt(object: ClusterObject): number | null {
  switch (object.kind) {
    case 'Lease':
      return object.renewedAt;
    case 'Event':
    case 'PodEvent':
      return object.lastAt;
    case 'Pod':
      return latest([object.running?.since, object.lastTermination?.at]);
    case 'Deployment':
      return object.available?.changedAt ?? null;
    case 'AppDeployment':
    case 'StatefulSet':
    case 'DaemonSet':
    case 'CronJob':
    case 'Rollout':
    case 'KnativeService':
    case 'Canary':
    case 'ReplicaSet':
    case 'AppPod':
    case 'CustomResourceDefinition':
    case 'Service':
    case 'Ingress':
    case 'HTTPRoute':
    case 'NetworkPolicy':
    case 'Namespace':
      return null;
    default:
      return latest([
        ...[object.ready, object.reconciling, object.stalled].map(
          (condition) => condition?.changedAt,
        ),
        object.kind === 'ImageUpdateAutomation'
          ? latest([object.lastRunAt, object.lastPush?.at])
          : null,
        object.kind === 'ImageRepository' ? object.lastScan?.at : null,
        object.kind === 'GitRepository' ? object.artifact?.at : null,
      ]);
  }
}

/**
 * Whether an object confirms that the dump was made at about `at`. Automations do not count, since
 * they could all have hung then.
 */
function confirmsTime(object: ClusterObject, at: number): boolean {
  const { kind } = object.kind === 'Event' ? object.about : object;
  const seenAt = observedAt(object);
  if (kind === 'ImageUpdateAutomation' || seenAt === null) return false;
  const isScanning =
    object.kind === 'ImageRepository' && !object.suspended && object.lastScan !== null;
  return at - seenAt <= TOLERANCE + (isScanning ? (object.interval ?? 0) : 0);
}

/** Whether the object reconciles at an interval, and was not overdue at the time `at`. */
function isOnTime(object: ClusterObject, at: number): boolean {
  const isPeriodic = object.kind === 'ImageUpdateAutomation' || object.kind === 'ImageRepository';
  return (
    isPeriodic &&
    !object.suspended &&
    at - (observedAt(object) ?? 0) <= TOLERANCE + (object.interval ?? 0)
  );
}

/**
 * Whether the newest timestamp is probably wrong. It is so far ahead of the others that, if it were right,
 * everything else would have stopped at the same moment.
 */
function isOutlier(
  [newest, next]: { object: ClusterObject; at: number }[],
  others: readonly ClusterObject[],
): boolean {
  if (!newest || !next || newest.at - next.at < HOUR) return false;
  if (newest.at > Date.now() + HOUR) return true;
  const { kind } = newest.object;
  // A controller renews its Lease while it works, so nothing that it wrote can be much newer.
  const lease =
    isFluxKind(kind) &&
    others.find(
      (each) =>
        each.kind === 'Lease' && each.name === `${FLUX_KINDS[kind].controller}-leader-election`,
    );
  if (lease) return true;
  // If two different controllers were on schedule at the second-newest time, that is probably the real time,
  // because two controllers rarely hang in the same minute.
  return (
    new Set(others.filter((each) => isOnTime(each, next.at)).map((each) => each.kind)).size > 1 &&
    kind !== 'Lease'
  );
}

/**
 * Estimates when the dump was made, or returns null if the dump has no timestamps. `outlier` is an object
 * whose timestamp was ignored because it is implausibly far ahead.
 */
export function estimateDumpTime(
  all: readonly ClusterObject[],
): { at: number; isFromAutomationsAlone: boolean; outlier: ClusterObject | null } | null {
  const dated = all
    .flatMap((object) => [observedAt(object) ?? []].flat().map((at) => ({ object, at })))
    .sort((a, b) => b.at - a.at);
  const rest = all.filter((each) => each !== dated[0]?.object);
  const outlier = isOutlier(dated, rest) ? (dated[0]?.object ?? null) : null;
  const objects = outlier ? rest : all;
  const at = dated[outlier ? 1 : 0]?.at ?? null;
  return at === null
    ? null
    : { at, outlier, isFromAutomationsAlone: !objects.some((object) => confirmsTime(object, at)) };
}
