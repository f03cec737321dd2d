// Builds the `scanned` and `selected` stages, both of which image-reflector-controller performs.
import { memoryOf, type Context } from '@/lib/analysis/context';
import { RETRY_GRACE } from '@/lib/analysis/failures/diagnosis';
import { mayBeAdmitted } from '@/lib/model/access';
import { controllerStartedAt } from '@/lib/model/controllers';
import { repositoryOf } from '@/lib/model/links';
import { dataOf, nameOf, referenceIn } from '@/lib/model/mentions';
import type { App } from '@/lib/model/objects';
import { find, wasKindRead, evaluatedAt } from '@/lib/model/snapshot';
import { hasUnobservedSpec, isInProgress } from '@/lib/model/status';
import { say, type Text } from '@/lib/text/spans';
import { SECOND } from '@/lib/text/time';
import { count } from '@/lib/text/words';
import { admitsTag, choiceOf, outranks, verdictOnTag } from './choice';
import { findBlocker } from './blockers';
import { step, type Step } from './stage';
import { specHasImage, type TraceInput } from './trace-input';

/** How long a policy may take to select a tag after a scan. It normally takes a second or two. */
const EVALUATION_TIME = 30 * SECOND;

/** Returns the latest time at which the currently visible tags could have first appeared in a scan. */
function tagsSeenAt(context: Context, policy: App): number | null {
  const repository = repositoryOf(context.snapshot, policy);
  return repository && (memoryOf(context, repository)?.tags?.at ?? repository.lastScan?.at ?? null);
}

export function buildScannedStep({
  context,
  policy,
  wanted,
  isSelected,
  selectedAt,
  rollout,
}: TraceInput): Step {
  const { snapshot } = context;
  const repository = repositoryOf(snapshot, policy);
  const objects = repository ? [repository] : [];
  const { latestTags = [], tagCount = 0 } = repository?.lastScan ?? {};
  const blocker = repository && findBlocker(context, repository);
  const { tag } = wanted;
  if (isSelected || rollout || latestTags.includes(tag)) {
    const at =
      isSelected || rollout ? (rollout?.times.scanned ?? selectedAt) : tagsSeenAt(context, policy);
    const detail: Text = blocker
      ? say`Found, but a newer tag would not be. ${blocker}`
      : say`Found${tagCount ? say` among ${count(tagCount, 'tag')}` : ''}.`;
    return step('done', at, detail, { tag, objects });
  }
  if (!repository) {
    const isMissing = wasKindRead(snapshot, { kind: 'ImageRepository', ...policy.repository });
    const name = say`Image repository ${referenceIn(policy, 'ImageRepository', policy.repository)}`;
    const unlinked = find(snapshot, 'ImageRepository', policy.repository);
    if (unlinked && mayBeAdmitted(unlinked, policy))
      return step(
        'unknown',
        null,
        say`${name} admits namespaces by label, and Flux has not yet said whether this is one of them.`,
      );
    if (unlinked)
      return step(
        'blocked',
        null,
        say`${name} does not admit policies from ${dataOf(policy, policy.namespace)}.`,
      );
    return isMissing
      ? step('blocked', null, say`${name} does not exist.`)
      : step('unknown', null, say`${name} cannot be read.`);
  }
  if (blocker) return step('blocked', repository.lastScan?.at, blocker, { objects });
  if (!repository.lastScan)
    return step(
      'waiting',
      repository.createdAt,
      say`${nameOf(repository)} has not been scanned yet.`,
      { objects },
    );
  if (!tag)
    return step('done', repository.lastScan.at, say`Found ${count(tagCount, 'tag')}.`, { objects });
  const detail: Text =
    tagCount > latestTags.length
      ? say`Flux lists only ${latestTags.length} of this image's ${count(tagCount, 'tag')}, so Tagtrail cannot tell whether this tag exists.`
      : say`The last scan found ${count(tagCount, 'tag')} and not this one. It may have been pushed since, or be excluded.`;
  return step('unknown', null, detail, { objects });
}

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

export function buildSelectedStep(input: TraceInput, scan: Step): Step {
  const { context, policy, wanted, selectedAt, consumers } = input;
  const currentTag = policy.selected?.tag;
  const stepFields = { tag: currentTag, objects: [policy] };
  const blocker = findBlocker(context, policy);
  if (input.isSelected) {
    const detail: Text = blocker
      ? say`Selected, but a newer tag would not be. ${blocker}`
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
      say`${dataOf(policy, currentTag)} has since taken its place.`,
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
      say`It was rolled back: the policy now selects ${dataOf(policy, currentTag)}.`,
      { ...stepFields, isUndone: true },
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
      say`The policy prefers ${dataOf(policy, currentTag)}.`,
      stepFields,
    );
  if (blocker) return step('blocked', scan.at, blocker, stepFields);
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
