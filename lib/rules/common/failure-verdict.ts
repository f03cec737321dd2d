import { memoryOf, type Context } from '@/lib/analysis/context';
import { RETRY_GRACE, type Diagnosis } from '@/lib/analysis/failures/diagnosis';
import type { PredictedFailure } from '@/lib/analysis/failures/predicted';
import type { Condition } from '@/lib/model/identity';
import { dataOf, describeMoment, nameOf } from '@/lib/model/mentions';
import type { ImageObject } from '@/lib/model/objects';
import { conditionEvidence, type RichEvidence } from '@/lib/model/rich-finding';
import { evaluatedAt } from '@/lib/model/snapshot';
import { isNeverRequeued } from '@/lib/model/status';
import type { Verdict } from '@/lib/rules/rule';
import { say } from '@/lib/text/spans';

export function buildFailureVerdict<Cause extends string>(
  context: Context,
  object: ImageObject,
  failure: Condition,
  cause: Cause | null,
  { title, problem, fix, nature }: Diagnosis,
  facts: RichEvidence[],
): Verdict<Cause> {
  const now = evaluatedAt(context.snapshot, object) ?? context.snapshot.now;
  const remembered = memoryOf(context, object)?.failing;
  const since = remembered?.since ?? failure.changedAt;
  const retries = !isNeverRequeued(object);
  // Flux resets lastTransitionTime whenever the message changes, so a recent time does not prove that a
  // failure is new. Trust it only if Tagtrail saw the failure begin, or if this kind of failure is routine.
  const isStartKnown = remembered?.witnessed === true || nature === 'routine';
  const isNew = retries && isStartKnown && (since === null || now - since < RETRY_GRACE);

  const evidence = [conditionEvidence(object, failure), ...facts];
  if (since !== null) {
    const label = remembered?.witnessed ? 'Failing since' : 'Failing since at least';
    evidence.push({ label, value: describeMoment(since, now) });
  }
  if (!retries)
    evidence.push({
      label: 'Retries',
      value: say`Flux will not retry until this object, or an object that it depends on, changes`,
    });

  return {
    cause,
    severity: isNew ? 'info' : nature && retries ? 'warning' : 'critical',
    title,
    summary: say`${nameOf(object)} ${problem}.${isNew ? ' The failure has only just started, and Flux is retrying.' : ''}`,
    since,
    evidence,
    fix,
  };
}

/** Builds the finding for a failure that a manifest will cause once it is applied. */
export function buildPredictedVerdict<Cause extends string>(
  { files }: Context,
  object: ImageObject,
  predicted: PredictedFailure<Cause> | null,
  diagnose: (cause: Cause) => Diagnosis,
): Verdict<Cause> | null {
  if (!predicted || files?.isPartlyRendered(object)) return null;
  const { cause, field, why } = predicted;
  const { title, problem, fix } = diagnose(cause);
  return {
    cause,
    severity: 'critical',
    title,
    summary: say`${nameOf(object)} ${problem}. ${dataOf(object, why)}`,
    since: null,
    evidence: [],
    fix: { text: fix.text },
    location: files?.locate(object, ...field),
  };
}
