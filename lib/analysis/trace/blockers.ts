import type { Context } from '@/lib/analysis/context';
import { diagnose } from '@/lib/analysis/failures/diagnose';
import { RETRY_GRACE } from '@/lib/analysis/failures/diagnosis';
import { findOutageAffecting } from '@/lib/analysis/outages';
import { providerDueAt } from '@/lib/analysis/stalls/provider-schedule';
import { isQueued, findStall } from '@/lib/analysis/stalls/queues';
import { controllerName, nameOf } from '@/lib/model/mentions';
import { isImageObject, scansForItself, type FluxObject } from '@/lib/model/objects';
import { hasPassed } from '@/lib/model/snapshot';
import { failureOf, wasEverReconciled } from '@/lib/model/status';
import { cachedPair, isEquivalent, perRun } from '@/lib/model/tracking/cached';
import { say, type Text } from '@/lib/text/spans';

function computeBlocker(context: Context, object: FluxObject): Text | null {
  const { snapshot } = context;
  if (object.suspended) return say`${nameOf(object)} is suspended.`;
  if (object.deleting) return say`${nameOf(object)} is being deleted.`;
  const outage = findOutageAffecting(context, object);
  if (outage) return say`${controllerName(outage.subject)} is down.`;
  if (!isImageObject(object)) return null;
  const isStalled = scansForItself(object)
    ? providerDueAt(snapshot, object) !== null
    : object.kind !== 'ImagePolicy' && findStall(context, object) !== null;
  if (isStalled) return say`${nameOf(object)} has stalled.`;
  const failure = failureOf(object);
  if (failure)
    return say`${nameOf(object)} ${diagnose(snapshot, object, failure).diagnosis.problem}.`;
  if (isQueued(context, object)) return say`${nameOf(object)} waits in its controller's queue.`;
  if (wasEverReconciled(object)) return null;
  return hasPassed(snapshot, (object.createdAt ?? Infinity) + RETRY_GRACE)
    ? say`${nameOf(object)} has never run.`
    : null;
}

/**
 * Cached, so that a routine automation run or registry scan does not re-evaluate the apps that depend on it.
 */
const ofPeriodic = cachedPair(computeBlocker, isEquivalent);
const ofOther = perRun(computeBlocker);

/**
 * Explains why an object blocks all updates, or returns null if it does not. Other rules report each of these
 * problems, so they are not also reported as a delayed tag.
 */
export function findBlocker(context: Context, object: FluxObject): Text | null {
  return (
    object.kind === 'ImageUpdateAutomation' || object.kind === 'ImageRepository'
      ? ofPeriodic
      : ofOther
  )(context, object);
}
