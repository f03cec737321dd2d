// Builds the `selected` step: whether a policy has selected a tag, and why not.
import { type Context } from '@/lib/analysis/context';
import { RETRY_GRACE } from '@/lib/analysis/failures/diagnosis';
import { describeHowToUnpin, describePin, isHeldByPin } from '@/lib/analysis/fleet/holds';
import { isPinned } from '@/lib/analysis/tags/newer';
import { describeLead } from '@/lib/analysis/tags/select-tag';
import { controllerStartedAt } from '@/lib/model/controllers';
import { repositoryOf } from '@/lib/model/links';
import { dataOf } from '@/lib/model/mentions';
import type { App } from '@/lib/model/objects';
import { evaluatedAt } from '@/lib/model/snapshot';
import { hasUnobservedSpec, isInProgress } from '@/lib/model/status';
import { say, type Text } from '@/lib/text/spans';
import { SECOND } from '@/lib/text/time';
import { admitsTag, choiceOf, outranks, verdictOnTag } from './choice';
import { findBlocker } from './blockers';
import { step, type Step } from './stage';
import { findStrayTag } from './stray-tags';
import { specHasImage, type TraceInput } from './trace-input';
import { explainAbsence, tagsSeenAt } from './scanned';

/** How long a policy may take to select a tag after a scan. It normally takes a second or two. */
const EVALUATION_TIME = 30 * SECOND;

/**
 * If the policy should have evaluated the current tags by now, returns when they were scanned. Otherwise
 * returns null.
 */
export function overdueSince(context: Context, policy: App): number | null {
  const { snapshot } = context;
  const [since, now] = [tagsSeenAt(context, policy), evaluatedAt(snapshot, policy)];
  if (since === null || now === null || hasUnobservedSpec(policy) || isInProgress(policy))
    return null;
  const isRebuildingDatabase = now - (controllerStartedAt(snapshot, policy) ?? 0) < RETRY_GRACE;
  return !isRebuildingDatabase && now - since > EVALUATION_TIME ? since : null;
}

function explainPreference(context: Context, policy: App, current: string, tag: string): Text {
  const [winner, other] = [verdictOnTag(policy, current), verdictOnTag(policy, tag)];
  const lead =
    policy.order && winner && other && outranks(policy, current, tag)
      ? describeLead(policy.order, winner, other)
      : `which ranks the same as ${tag}`;
  const stray = findStrayTag(context, policy, current, [tag])
    ? say` That tag is a stray tag, which outranks every new release, until it is deleted or excluded.`
    : '';
  return say`The policy prefers ${dataOf(policy, current)}, ${dataOf(policy, lead)}.${stray}`;
}

export function findSelectedStep(input: TraceInput, scan: Step): Step {
  const { context, policy, wanted, selectedAt, consumers } = input;
  const currentTag = policy.selected?.tag;
  const stepFields = { tag: currentTag, objects: [policy] };
  const blocker = findBlocker(context, policy);
  if (input.isSelected) {
    const detail: Text = blocker
      ? say`Selected, but a newer tag would not be. ${blocker}`
      : isPinned(policy)
        ? say`Selected, because the policy is ${describePin(policy)}.`
        : say`Selected by ${dataOf(policy, policy.ordering)}.`;
    return step('done', selectedAt, detail, stepFields);
  }
  const isComingBack =
    currentTag !== undefined && admitsTag(policy, wanted.tag) && !admitsTag(policy, currentTag);
  if (
    currentTag &&
    !isComingBack &&
    (input.rollout || consumers.some((consumer) => specHasImage(consumer, wanted))) &&
    !outranks(policy, wanted.tag, currentTag)
  )
    return step(
      'done',
      selectedAt,
      say`The policy selected this tag earlier, and now selects ${dataOf(policy, currentTag)}.`,
      stepFields,
    );

  const wasSelected =
    input.rollout !== null ||
    policy.previous?.tag === wanted.tag ||
    consumers.some((consumer) => specHasImage(consumer, wanted));
  // The tag was selected earlier and ranks above the policy's current tag, so the policy must have been
  // rolled back.
  if (
    currentTag &&
    wasSelected &&
    (input.rollout ?? !admitsTag(policy, wanted.tag)) &&
    outranks(policy, wanted.tag, currentTag) &&
    choiceOf(context.snapshot, policy).preferred !== wanted.tag
  )
    return step(
      'blocked',
      null,
      isPinned(policy)
        ? say`This tag was rolled back: the policy is ${describePin(policy)}.`
        : say`It was rolled back: the policy now selects ${dataOf(policy, currentTag)}.`,
      { ...stepFields, isUndone: true },
    );
  if (isHeldByPin(policy, wanted.tag))
    return step(
      'blocked',
      scan.at,
      say`The policy is ${describePin(policy)}, so it will not select this tag. ${describeHowToUnpin(policy)}`,
      stepFields,
    );
  const verdict = wanted.tag ? verdictOnTag(policy, wanted.tag) : null;
  if (verdict && verdict.outcome !== 'selected')
    return step(
      'blocked',
      scan.at,
      say`The policy's rules exclude this tag. ${dataOf(policy, verdict.reason)}`,
      stepFields,
    );
  if (verdict && currentTag && !isComingBack && !outranks(policy, wanted.tag, currentTag))
    return step(
      'blocked',
      scan.at,
      explainPreference(context, policy, currentTag, wanted.tag),
      stepFields,
    );
  if (blocker) return step('blocked', scan.at, blocker, stepFields);
  const repository = repositoryOf(context.snapshot, policy);
  if (
    currentTag &&
    scan.state === 'unknown' &&
    repository &&
    explainAbsence(context, policy, repository, wanted.tag)
  )
    return step(
      'waiting',
      scan.at,
      say`The last scan did not find ${dataOf(policy, wanted.tag)} in the registry. The policy will select it once it is pushed and scanned.`,
      stepFields,
    );
  const since = scan.state === 'done' && wanted.tag ? overdueSince(context, policy) : null;
  return since === null
    ? step(
        'waiting',
        scan.at,
        currentTag
          ? say`The policy still has ${dataOf(policy, currentTag)}.`
          : say`The policy has selected nothing yet.`,
        stepFields,
      )
    : step(
        'blocked',
        since,
        say`The policy should prefer it, and ${currentTag ? say`still has ${dataOf(policy, currentTag)}` : 'has selected nothing'}.`,
        stepFields,
      );
}
