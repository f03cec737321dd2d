// The `committed` stage: whether an automation has put the tag into Git.
import type { Marker } from '@/lib/analysis/markers/marker';
import { isLegacyAutomation } from '@/lib/model/controllers';
import { findCheckoutSource } from '@/lib/model/delivery';
import { showFolder } from '@/lib/model/folders';
import { automationsIn, branchesOf, gitTimeoutOf } from '@/lib/model/links';
import { dataOf, nameOf, subjectOf } from '@/lib/model/mentions';
import type { Automation } from '@/lib/model/objects';
import { wasKindRead } from '@/lib/model/snapshot';
import { say, type Text } from '@/lib/text/spans';
import { formatDuration } from '@/lib/text/time';
import { withEarliestWaitStart, applyWaitDeadline } from './deadline';
import { findFailedTags } from './failed-tags';
import {
  markerHoldsImage,
  imageAt,
  isMarkerSearchComplete,
  markerLookupOf,
  markersWritten,
  formatFileLine,
} from './marker-lookup';
import { findBlocker } from './blockers';
import { findPushWithTag } from './pushes';
import {
  STAGE_GRACE,
  isSameCommit,
  isSameImage,
  WATCH_LAG_GRACE,
  shortCommit,
  step,
  TIMESTAMP_TOLERANCE,
  type Step,
} from './stage';
import { findOutdatedWorkload, tagIn, type TraceInput } from './trace-input';

export function noAutomationStep({ context: { snapshot }, policy, selectedAt }: TraceInput): Step {
  const { namespace } = policy;
  if (!wasKindRead(snapshot, { kind: 'ImageUpdateAutomation', namespace }))
    return step('unknown', null, say`Automations cannot be read.`);
  const detail: Text =
    automationsIn(snapshot, namespace).length > 0
      ? say`No automation in namespace ${dataOf(policy, namespace)} selects this policy.`
      : say`Namespace ${dataOf(policy, namespace)} has no automation.`;
  return step('blocked', selectedAt, detail);
}

/**
 * Builds the `committed` step when the marked line in Git has an older tag, because it was reverted or the
 * marker was only just added. Neither change triggers a run of the automation.
 */
function revertedCommitStep(
  input: TraceInput,
  automation: Automation,
  line: Marker,
  since: number | null,
  wasPushed: boolean,
): Step {
  const { policy, selectedAt } = input;
  const { lastRunAt, lastPush, interval } = automation;
  const tag = imageAt(line)?.tag;
  const gitTagText = say`Git has ${dataOf(automation, `${tag} at ${formatFileLine(line)}`)}`;
  const stepFields = { objects: [automation], tag, location: line };
  const nextRun: Text = interval
    ? say`its next run, within ${formatDuration(interval)}`
    : say`its next run`;
  if (
    (lastRunAt ?? 0) > (since ?? Infinity) + TIMESTAMP_TOLERANCE &&
    (lastPush?.at ?? 0) < (since ?? 0)
  ) {
    const waiting = step(
      'waiting',
      selectedAt,
      say`${gitTagText}, although the automation has run since.`,
      stepFields,
    );
    return applyWaitDeadline(input, waiting, {
      clock: automation,
      allowance: STAGE_GRACE,
      cause: 'not-committed',
    });
  }
  if (!wasPushed)
    return step('waiting', since, say`${gitTagText}, until the automation's next run.`, stepFields);
  const waiting = step(
    'waiting',
    since,
    say`It was reverted by hand: ${gitTagText}. The automation will write it again at ${nextRun}.`,
    {
      ...stepFields,
      isUndone: true,
      toReconcile: null,
      rollBackTo:
        tag && !findFailedTags(input.context, policy).includes(tag)
          ? { tag, from: subjectOf(policy) }
          : undefined,
    },
  );
  return applyWaitDeadline(input, waiting, {
    clock: automation,
    allowance: WATCH_LAG_GRACE,
    cause: 'reverted',
    isCertain: true,
  });
}

export function buildCommittedStep(input: TraceInput, automation: Automation): Step {
  const { context, policy, wanted, selectedAt } = input;
  const { snapshot } = context;
  const { observedPolicies, lastRunAt, interval } = automation;
  const name = nameOf(automation);
  const automationData = (text: string): Text => dataOf(automation, text);
  const { checkout, push: branch } = branchesOf(snapshot, automation);
  const observed = observedPolicies?.[policy.name];
  // Flux omits `observedPolicies` when it is empty. Versions before Flux 2.3 never write it.
  const omitsObservedPolicies =
    !observedPolicies &&
    (isLegacyAutomation(snapshot, automation) || automation.observedCommit === null);
  const hasSeen = observed
    ? isSameImage(observed, wanted) === true
    : omitsObservedPolicies && input.isSelected;

  const { mirror, isCheckout } = markerLookupOf(context, automation);
  const markers = markersWritten(context, automation, policy);
  const stale = markers.find((marker) => markerHoldsImage(marker, wanted) === false);
  // A local checkout may be out of date. Trust an old tag in it only if a workload has also gone back to that
  // tag.
  const isConfirmedByWorkload =
    isCheckout &&
    input.consumers.some(({ images }) => stale && markerHoldsImage(stale, images[0] ?? wanted));
  const markerArtifact =
    checkout === branch
      ? (isConfirmedByWorkload ? findCheckoutSource(snapshot, automation) : mirror)?.artifact
      : null;
  const push = hasSeen
    ? findPushWithTag(input, automation, {
        isStrict: omitsObservedPolicies,
        isStale: !!stale && !!markerArtifact,
      })
    : null;
  const objects = [automation];
  const staleFields = { objects, tag: (stale && mirror && imageAt(stale)?.tag) || observed?.tag };
  if (markers.length === 0 && isMarkerSearchComplete(context, automation, policy))
    return step(
      'blocked',
      selectedAt,
      say`No working marker under ${automationData(showFolder(automation.folder))} names this policy, so nothing is written.`,
      { objects },
    );

  const isPastPush =
    !push ||
    (isSameCommit(markerArtifact?.commit, push.commit)
      ? !isCheckout
      : (markerArtifact?.at ?? 0) >= (push.at ?? Infinity));
  const isUndone = stale && markerArtifact && isPastPush;
  if (push && !isUndone) {
    const pushed = automationData(`${shortCommit(push.commit)}${branch ? ` to ${branch}` : ''}`);
    const detail: Text = push.isOwn
      ? say`${name} pushed ${pushed}.`
      : say`Included in commit ${pushed}, which ${name} pushed.`;
    return step('done', push.at, detail, {
      objects,
      tag: wanted.tag,
      pushed: push.commit,
      commit: push.isOwn ? push.commit : undefined,
    });
  }
  const marked = stale ? null : markers.find((marker) => markerHoldsImage(marker, wanted));
  if (marked)
    return step('done', null, say`Git has it at ${automationData(formatFileLine(marked))}.`, {
      objects,
      tag: wanted.tag,
    });

  const blocker = findBlocker(context, automation);
  if (blocker)
    return withEarliestWaitStart(
      input,
      step('blocked', selectedAt, blocker, staleFields),
      'not-committed',
    );
  const overdue = (waiting: Step, detail: Text, extra?: number | null): Step =>
    applyWaitDeadline(input, waiting, {
      clock: automation,
      allowance: STAGE_GRACE + 2 * gitTimeoutOf(snapshot, automation) + (extra ?? 0),
      cause: 'not-committed',
      detail,
    });
  const ranSince = (at: number | null): boolean => (lastRunAt ?? 0) >= (at ?? Infinity);
  if (isUndone && hasSeen) {
    const wasPushed =
      input.rollout?.isOver ||
      input.rollout?.isRepeat ||
      (push !== null &&
        !isSameCommit(markerArtifact.commit, push.commit) &&
        !input.rollout?.wasNotPushed);
    return revertedCommitStep(input, automation, stale, markerArtifact.at, wasPushed);
  }

  const waiting = step('waiting', selectedAt, say`${name} has not pushed it yet.`, staleFields);
  if (hasSeen && (!omitsObservedPolicies || ranSince(selectedAt))) {
    const detail = say`${name} has run since, and pushed nothing`;
    const outdatedWorkload = findOutdatedWorkload(input);
    // If the push branch already exists, the automation edits that branch rather than the checkout branch. So
    // a marker that was added to the checkout branch later is not updated.
    if (stale && checkout !== branch && automation.lastPush) {
      const advice = say`Merge ${automationData(String(checkout))} into branch ${automationData(String(branch))}, then reconcile the automation.`;
      const why = say`It edits branch ${automationData(String(branch))}, which is most likely older than the marker at ${automationData(formatFileLine(stale))}.`;
      return overdue({ ...waiting, advice, location: stale }, say`${detail}. ${why}`);
    }
    return outdatedWorkload
      ? overdue(
          { ...waiting, tag: tagIn(outdatedWorkload, wanted), tagFrom: outdatedWorkload.workload },
          say`${detail}. The marker is probably missing.`,
        )
      : step('unknown', null, say`${detail}: Git had the tag already, or has no marker for it.`, {
          objects,
        });
  }
  // Changing a policy's labels to match the automation's selector does not trigger a run, so allow one more
  // interval.
  const extraWait = observed || omitsObservedPolicies ? 0 : (interval ?? 0);
  const detail: Text = observed
    ? say`${name} last wrote ${automationData(observed.tag)}, and has not picked up this tag yet.`
    : say`${name} has not picked up this tag yet.`;
  const since = extraWait > 0 ? Math.max(selectedAt ?? 0, lastRunAt ?? 0) : selectedAt;
  return overdue({ ...waiting, at: since || null }, detail, extraWait);
}
