import { withChange } from '@/lib/analysis/changes/failure-changes';
import { memoryOf, type Context } from '@/lib/analysis/context';
import { gracePeriodOf, RETRY_GRACE, type Diagnosis } from '@/lib/analysis/failures/diagnosis';
import { findHint } from '@/lib/analysis/failures/hints';
import type { PredictedFailure } from '@/lib/analysis/failures/predicted';
import { describeInstanceFields } from '@/lib/model/flux-instance';
import type { Condition } from '@/lib/model/identity';
import { eventsOf, gitSourceOf } from '@/lib/model/links';
import { dataOf, describeMoment, nameOf } from '@/lib/model/mentions';
import { idOf, isImageObject, type FluxObject, type ImageObject } from '@/lib/model/objects';
import { conditionEvidence, type RichEvidence } from '@/lib/model/rich-finding';
import { evaluatedAt, hasPassedWhileLive } from '@/lib/model/snapshot';
import { hasUnobservedSpec, isInProgress, isNeverRequeued } from '@/lib/model/status';
import type { Verdict } from '@/lib/rules/rule';
import { say, type Text } from '@/lib/text/spans';
import { SECOND } from '@/lib/text/time';
import { ownWords } from '@/lib/text/words';

/** Flux starts its first retry after less than a second, and its timestamps are rounded to seconds. */
const FIRST_RETRY_DELAY = 2 * SECOND;

/**
 * Returns the earliest time at which a failure can have begun, or null if that is unknown. Flux resets
 * lastTransitionTime whenever the message changes, so a recent time does not prove that a failure is new.
 */
function findEarliestStart(
  object: FluxObject,
  since: number | null,
  isExact: boolean,
  { nature }: Diagnosis,
): number | null {
  if (isExact || nature === 'routine') return since ?? Infinity;
  // After a successful scan, the next one is not due for a whole interval.
  const dueAt =
    object.kind === 'ImageRepository' &&
    object.lastScan &&
    object.lastScan.at + (object.interval ?? 0);
  return nature && dueAt && since !== null ? Math.min(dueAt, since) : null;
}

/** Returns when the Events first reported this error, leaving out those that a success has followed. */
function findRepeatsOf(
  { snapshot }: Context,
  object: FluxObject,
  { message }: Condition,
): number[] {
  const events = eventsOf(snapshot, object);
  const succeededAt = Math.max(0, ...events.map(({ warning, lastAt }) => (warning ? 0 : lastAt)));
  return events
    .filter((each) => each.message.trim() === message.trim() && each.firstAt > succeededAt)
    .map(({ firstAt }) => firstAt);
}

/** An automation's failures with these causes are fixed in the spec of its GitRepository. */
const FIXED_IN_SOURCE = ['git-auth', 'git-protocol', 'git-timeout', 'git-submodule'];

function describeGeneratedSpec(
  { snapshot }: Context,
  object: FluxObject,
  cause: string | null,
  { reason }: Condition,
): Text {
  // Most errors of a Kustomization are in the files that it applies, and not in its spec.
  if (object.kind === 'Kustomization' && reason !== 'ArtifactFailed') return [];
  const isInSource =
    object.kind === 'ImageUpdateAutomation' && FIXED_IN_SOURCE.includes(cause ?? '');
  return describeInstanceFields((isInSource && gitSourceOf(snapshot, object)) || object);
}

/** A failing source or Kustomization is at most a warning, because no tag may be waiting for it. */
export function buildFailureVerdict<Cause extends string>(
  context: Context,
  object: FluxObject,
  failure: Condition,
  cause: Cause | null,
  diagnosis: Diagnosis,
  facts: RichEvidence[],
): Verdict<Cause> {
  const { title, problem, nature } = diagnosis;
  const fix = withChange(context, object, { cause, message: failure.message }, diagnosis.fix);
  const isImage = isImageObject(object);
  const hint = isImage ? findHint(context, object, cause, failure) : (diagnosis.hint ?? []);
  const now = evaluatedAt(context.snapshot, object) ?? context.snapshot.now;
  const remembered = isImage
    ? memoryOf(context, object)?.failing
    : context.memory?.deliveryFailures.get(idOf(object));
  const since = remembered?.since ?? failure.changedAt;
  const retries = !isNeverRequeued(object);
  const start = findEarliestStart(object, since, remembered?.witnessed === true, diagnosis);
  // One failed scan stays quiet for as long as its first retry is running.
  const retryStartedAt = isInProgress(object) ? object.reconciling?.changedAt : null;
  const isInFirstRetry = nature && (retryStartedAt ?? Infinity) < (since ?? 0) + FIRST_RETRY_DELAY;
  const grace = isInFirstRetry ? RETRY_GRACE : gracePeriodOf(diagnosis);
  // A deadline re-evaluates the finding as soon as it passes, which a comparison with `now` would not.
  const isNew =
    retries &&
    start !== null &&
    now - start < grace &&
    !hasPassedWhileLive(context.snapshot, object, start + grace - 1);

  const evidence = [conditionEvidence(object, failure), ...facts];
  if (since !== null) {
    const isExact = remembered?.witnessed === true;
    const earliestKnown = isExact
      ? since
      : Math.min(since, ...findRepeatsOf(context, object, failure));
    evidence.push({
      label: 'Failing since',
      value: say`${describeMoment(earliestKnown, now)}${isExact ? '' : ', or earlier'}`,
    });
  }
  if (!retries)
    evidence.push({
      label: 'Retries',
      value: say`Flux will not retry until this object, or an object that it depends on, changes`,
    });

  return {
    cause,
    severity: isNew ? 'info' : (nature && retries) || !isImage ? 'warning' : 'critical',
    title,
    summary: say`${nameOf(object)} ${problem}.${hint}${isNew ? ' The failure has only just started, and Flux is retrying.' : ''}`,
    since,
    evidence,
    fix: {
      ...fix,
      text: say`${fix.text}${describeGeneratedSpec(context, object, cause, failure)}`,
    },
  };
}

/** Builds the finding for a failure that a manifest will cause once it is applied. */
export function buildPredictedVerdict<Cause extends string>(
  context: Context,
  object: ImageObject,
  predicted: PredictedFailure<Cause> | null,
  diagnose: (cause: Cause) => Diagnosis,
): Verdict<Cause> | null {
  const { files } = context;
  if (!predicted || files?.isPartlyRendered(object, ...predicted.field.slice(0, 2))) return null;
  const { cause, field, why } = predicted;
  const path = field.join('.');
  // A misspelt key below the field has a finding of its own, which names the key.
  const isMisspelt = files?.refused.some(
    (each) => idOf(each.object) === idOf(object) && each.why.startsWith(`${path}.`),
  );
  if (cause === 'invalid-spec' && isMisspelt) return null;
  const { title, problem, fix } = diagnose(cause);
  const isFieldWrong = cause === 'invalid-spec' || cause === 'no-matching-tag';
  return {
    cause,
    severity: 'critical',
    title,
    summary: say`${nameOf(object)} ${problem}.${why ? say` ${dataOf(object, why)}` : ''}${findHint(context, object, cause, null)}`,
    since: null,
    evidence: [],
    fix: withChange(
      context,
      object,
      { cause, message: '' },
      { text: isFieldWrong ? say`Correct ${ownWords(path)}.` : fix.text },
    ),
    location: files?.locate(object, ...field),
  };
}

/**
 * Reports on a cluster what `lint` would predict for an object that Flux still calls Ready. Flux notices these
 * mistakes only in a later run, or not at all.
 */
export function buildLatentVerdict<Cause extends string>(
  context: Context,
  object: ImageObject,
  predicted: PredictedFailure<Cause> | null,
  diagnose: (cause: Cause) => Diagnosis,
): Verdict<Cause> | null {
  if (!predicted) return null;
  const verdict =
    object.ready?.status === 'True' &&
    !hasUnobservedSpec(object) &&
    buildPredictedVerdict(context, object, predicted, diagnose);
  return verdict
    ? {
        ...verdict,
        severity: 'warning',
        summary: say`${verdict.summary} Flux has not reported an error yet.`,
      }
    : null;
}
