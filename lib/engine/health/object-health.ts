import { memoryOf, type Context } from '@/lib/analysis/context';
import { activeFreezesOn } from '@/lib/analysis/fleet/freezes';
import { isUnwatched, findOutageAffecting } from '@/lib/analysis/outages';
import { isQueued, scheduleOf } from '@/lib/analysis/stalls/queues';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import { isAtLeast, type Subject } from '@/lib/model/finding';
import { groupBy } from '@/lib/model/group-by';
import type { Health } from '@/lib/model/health';
import { idOf, isImageObject, type FluxObject } from '@/lib/model/objects';
import type { RichFinding } from '@/lib/model/rich-finding';
import { hasPassed, isLive } from '@/lib/model/snapshot';
import { failureOf, wasEverReconciled } from '@/lib/model/status';
import { cached } from '@/lib/model/tracking/cached';
import { whyNotEvaluated } from '@/lib/rules/blind-spots';
import { isUnchecked } from '@/lib/rules/evaluate';
import { traitsOf } from '@/lib/rules/registry';

const findingsByObject = cached((findings: RichFinding[]) =>
  groupBy(
    findings.filter((finding) => !traitsOf(finding).isAdvice && !finding.accepted),
    ({ object }) => idOf(object),
  ),
);

/** Returns an object's findings, except tips and accepted findings, which do not affect its health. */
export function findingsOn(evaluated: EvaluatedCluster, subject: Subject): RichFinding[] {
  const byObject = findingsByObject(evaluated.findings);
  return (byObject.size > 0 && byObject.get(idOf(subject))) || [];
}

/**
 * Returns the health of an object that has no warning but is not healthy either, such as one that is new,
 * queued, late or retrying. Returns null if the object is healthy.
 */
function findPendingState(
  evaluated: Context,
  object: FluxObject,
  hasFindings: boolean,
): Health | null {
  const { snapshot } = evaluated;
  if (findOutageAffecting(evaluated, object)) return { level: 'critical', label: 'No controller' };
  if (isImageObject(object) && isUnwatched(snapshot, object))
    return { level: 'warning', label: 'Unwatched' };
  if (isQueued(evaluated, object)) return { level: 'warning', label: 'Queued' };
  if (isImageObject(object) && whyNotEvaluated(evaluated, object))
    return { level: 'unknown', label: 'Unknown' };
  if (!wasEverReconciled(object)) return { level: 'pending', label: 'New' };
  if (failureOf(object)) {
    if (!isImageObject(object)) return { level: 'warning', label: 'Not ready' };
    return {
      level: 'pending',
      label: hasFindings ? 'Retrying' : 'Blocked',
    };
  }
  if (memoryOf(evaluated, object)?.stalledSince != null)
    return { level: 'pending', label: 'Catching up' };
  const isPeriodic = object.kind === 'ImageUpdateAutomation' || object.kind === 'ImageRepository';
  const deadline = isPeriodic ? scheduleOf(evaluated, object)?.deadline : null;
  if (deadline && hasPassed(snapshot, deadline)) return { level: 'pending', label: 'Late' };
  return object.ready?.status === 'Unknown' ? { level: 'pending', label: 'Running' } : null;
}

const HEALTHY: Health = { level: 'healthy', label: 'Healthy' };
export const NOT_CHECKED: Health = { level: 'unknown', label: 'Not checked' };

/**
 * Computes the health that an object has when it has no warning or critical finding. The engine caches the
 * result, because lists sort thousands of objects by health.
 */
export function computeOwnHealth(
  context: Context,
  object: FluxObject,
  hasFindings: boolean,
): Health {
  if (!isLive(context.snapshot, object)) return { level: 'unknown', label: 'Unknown' };
  if (object.deleting) return { level: 'pending', label: 'Deleting' };
  if (object.suspended)
    return {
      level: 'suspended',
      label: activeFreezesOn(context.snapshot, object).length > 0 ? 'Frozen' : 'Suspended',
    };
  return findPendingState(context, object, hasFindings) ?? HEALTHY;
}

export function healthOf(evaluated: EvaluatedCluster, object: FluxObject): Health {
  const findings = findingsOn(evaluated, object);
  const fault =
    findings.find(({ severity }) => severity === 'critical') ??
    findings.find(({ severity }) => isAtLeast(severity, 'warning'));
  if (fault)
    return {
      level: fault.severity === 'critical' ? 'critical' : 'warning',
      label: traitsOf(fault).label,
    };
  const own =
    evaluated.healths.get(object) ?? computeOwnHealth(evaluated, object, findings.length > 0);
  const looksFine = own.level === 'healthy' || own.level === 'pending';
  return looksFine && isUnchecked(evaluated, object) ? NOT_CHECKED : own;
}
