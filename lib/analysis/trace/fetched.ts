// The `fetched` stage: whether source-controller has the commit.
import { branchesOf, gitSourceOf } from '@/lib/model/links';
import { dataOf, nameOf } from '@/lib/model/mentions';
import type { Automation, GitRepository } from '@/lib/model/objects';
import { failureOf } from '@/lib/model/status';
import { say, type Text } from '@/lib/text/spans';
import { formatDuration } from '@/lib/text/time';
import { applyWaitDeadline } from './deadline';
import { markerHoldsImage, imageAt, markerLookupOf, markersWritten } from './marker-lookup';
import { findBlocker } from './blockers';
import {
  STAGE_GRACE,
  isFailingWith,
  isSameCommit,
  shortCommit,
  step,
  type DelayCause,
  type Step,
} from './stage';
import { findOutdatedWorkload, type TraceInput } from './trace-input';

/**
 * Checks whether the marked lines in a source's current artifact contain the tag. Returns null if that
 * artifact has not been read, or has no marker to compare.
 */
export function checkArtifactMarkers(
  { context, policy, wanted }: TraceInput,
  automation: Automation,
  source: GitRepository,
): { hasIt: boolean; tag?: string } | null {
  const { mirror } = markerLookupOf(context, automation);
  if (!mirror || mirror.artifact?.commit !== source.artifact?.commit) return null;
  const markers = markersWritten(context, automation, policy);
  const stale = markers.find((marker) => markerHoldsImage(marker, wanted) === false);
  if (stale) return { hasIt: false, tag: imageAt(stale)?.tag };
  return markers.some((marker) => markerHoldsImage(marker, wanted)) ? { hasIt: true } : null;
}

export function buildFetchedStep(
  input: TraceInput,
  automation: Automation,
  source: GitRepository,
  commit: Step,
): Step {
  const { context, wanted } = input;
  const { snapshot } = context;
  const { artifact, pin, branch } = source;
  const name = nameOf(source);
  const marked = checkArtifactMarkers(input, automation, source);
  const stepFields = { objects: [source], commit: artifact?.commit, tag: marked?.tag };
  const isThePush = isSameCommit(artifact?.commit, commit.pushed);
  const isLater = (artifact?.at ?? 0) >= (commit.at ?? Infinity);
  const pushBranch = branchesOf(snapshot, automation).push;
  const followsPushes = pin === null && branch === pushBranch;
  // Commit ancestry is not known, so a head that was fetched after the push is assumed to contain it.
  const hasCommit =
    isThePush ||
    (followsPushes && (isLater || isSameCommit(artifact?.commit, automation.observedCommit)));
  if (artifact && (marked?.hasIt ?? (commit.state === 'done' && hasCommit))) {
    const at = input.rollout?.times.fetched ?? artifact.at;
    return step('done', at, say`${name} has ${dataOf(source, shortCommit(artifact.commit))}.`, {
      ...stepFields,
      tag: wanted.tag,
    });
  }
  if (commit.state !== 'done' || !commit.pushed)
    return step('unknown', null, say`The commit that holds the tag is not known.`, stepFields);
  if (gitSourceOf(snapshot, automation)?.location !== source.location)
    return step('unknown', null, say`${name} follows another repository.`, stepFields);

  const blocker = findBlocker(context, source);
  if (blocker) return step('blocked', commit.at, blocker, stepFields);
  const outdatedWorkload = findOutdatedWorkload(input);
  const waiting = (cause: DelayCause, detail: Text, extra = 0): Step =>
    applyWaitDeadline(input, step('waiting', commit.at, detail, stepFields), {
      clock: source,
      allowance: STAGE_GRACE + extra,
      cause,
    });
  const failure = failureOf(source);
  if (failure) return waiting('source-behind', say`${name} ${isFailingWith(source, failure)}`);
  if (followsPushes) {
    const intervalText = formatDuration(source.interval ?? 0);
    const artifactText = artifact
      ? say`is still at ${dataOf(source, shortCommit(artifact.commit))}`
      : 'has fetched nothing';
    return waiting(
      'source-behind',
      say`${name} ${artifactText}, and looks every ${intervalText}.`,
      (source.interval ?? 0) + source.timeout,
    );
  }

  const follows = say`${name} follows ${dataOf(source, pin ?? `branch ${branch}`)}`;
  const pushedTo = dataOf(automation, String(pushBranch));
  if (isLater && !marked && !outdatedWorkload)
    return step(
      'unknown',
      null,
      say`${follows}, which has moved since the push and may hold it.`,
      stepFields,
    );
  if (pin) return waiting('source-pinned', say`${follows}, not branch ${pushedTo}.`);
  // A pull request has no deadline, so this never turns into `blocked`.
  const unmerged = waiting(
    'awaiting-merge',
    say`The tag was pushed to branch ${pushedTo}, which has not been merged into ${dataOf(source, String(branch))}.`,
  );
  // Reconcile targets the automation, because the push branch may have been deleted and only a new run
  // recreates it.
  return { ...unmerged, state: 'waiting', isMinor: true, toReconcile: automation };
}
