// Builds the `scanned` step: whether image-reflector-controller has found a tag in the registry.
import { memoryOf, type Context } from '@/lib/analysis/context';
import { describeImageInUse } from '@/lib/analysis/failures/hints';
import { describeNearestMatch } from '@/lib/analysis/nearest-match';
import { findMissedTags } from '@/lib/analysis/registry/missed-tags';
import { mayBeAdmitted } from '@/lib/model/access';
import { repositoryOf } from '@/lib/model/links';
import { dataOf, nameOf, referenceIn } from '@/lib/model/mentions';
import type { App, ImageRepository } from '@/lib/model/objects';
import { find, wasKindRead } from '@/lib/model/snapshot';
import { say, type Text } from '@/lib/text/spans';
import { formatDuration, formatTime, MINUTE } from '@/lib/text/time';
import { count } from '@/lib/text/words';
import { findExclusion, isMissingFromListedTags } from './choice';
import { findBlocker } from './blockers';
import { wasScanned, wouldHaveSelected } from './presence';
import {
  describePendingScan,
  describePresence,
  explainMissingList,
  suggestSpelling,
} from './presence-words';
import { step, type Step } from './stage';
import { presenceOf, type TraceInput } from './trace-input';

/** Returns the latest time at which the currently visible tags could have first appeared in a scan. */
export function tagsSeenAt(context: Context, policy: App): number | null {
  const repository = repositoryOf(context.snapshot, policy);
  if (!repository) return null;
  const { lastScan, ready } = repository;
  // From Flux 2.7, Ready's message has a checksum of the tags, so its time is when the tags last changed.
  const changedAt = lastScan?.revision && ready?.status === 'True' ? ready.changedAt : null;
  return memoryOf(context, repository)?.tags?.at ?? changedAt ?? lastScan?.at ?? null;
}

/**
 * Explains how it is known that the last scan did not find a tag, or returns null if it may have. Flux lists
 * only the ten tags that are last in text order, but a healthy policy has seen them all.
 */
export function explainAbsence(
  context: Context,
  policy: App,
  repository: ImageRepository,
  tag: string,
): Text | null {
  const { latestTags = [], tagCount = 0, at } = repository.lastScan ?? {};
  if (latestTags.includes(tag)) return null;
  const when: Text = at ? dataOf(repository, ` (${formatTime(at)})`, []) : [];
  const absent = say`Tag ${dataOf(policy, tag)} was not in the registry at the last scan${when}.`;
  if (isMissingFromListedTags(repository, tag))
    return say`${absent} That scan found ${count(tagCount, 'tag')} and not this one.${suggestSpelling(repository, latestTags, tag)}`;
  return wouldHaveSelected(context, policy, tag)
    ? say`${absent} If it had been, the policy would have selected it.`
    : null;
}

/** For a tag that is in the registry. `isCertain` is false if the last scan may have found the tag. */
function explainUnscanned(
  input: TraceInput,
  repository: ImageRepository,
  isCertain: boolean,
): Pick<Step, 'state' | 'detail'> {
  const missed = findMissedTags(input.context, repository);
  return isCertain
    ? {
        state: missed ? 'blocked' : 'waiting',
        detail: describePendingScan(input, repository, missed),
      }
    : {
        state: 'unknown',
        detail: say`The registry's tags differ from the tags in Flux's last scan, so Tagtrail cannot tell whether Flux has seen this tag.`,
      };
}

/** Nobody expects to wait longer than this for a scan, so a longer interval is worth mentioning. */
const SLOW_SCANS = 10 * MINUTE;

export function findScannedStep(input: TraceInput): Step {
  const { context, policy, wanted, isSelected, selectedAt, rollout } = input;
  const { snapshot } = context;
  const repository = repositoryOf(snapshot, policy);
  const objects = repository ? [repository] : [];
  const { latestTags = [], tagCount = 0 } = repository?.lastScan ?? {};
  const blocker = repository && findBlocker(context, repository);
  const { tag } = wanted;
  const presence = presenceOf(input);
  const exclusion = tag ? findExclusion(snapshot, policy, tag) : null;
  const isKnown = isSelected || rollout !== null || latestTags.includes(tag);
  const isScanned =
    isKnown ||
    (repository && presence?.isInRegistry && exclusion === null
      ? wasScanned(context, policy, repository, presence.listing, tag)
      : null);
  if (isScanned) {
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
      ? step(
          'blocked',
          null,
          say`${name} does not exist.${describeNearestMatch(context, policy, { ...policy.repository, kind: 'ImageRepository' })}`,
        )
      : step('unknown', null, say`${name} cannot be read.`);
  }
  const inRegistry = presence ? say`${describePresence(input, repository, presence)} ` : say``;
  if (exclusion !== null)
    return step(
      'blocked',
      null,
      say`${inRegistry}${nameOf(repository)} leaves ${dataOf(policy, tag)} out of its scans, because the tag matches the entry ${dataOf(repository, exclusion)} in its spec.exclusionList.`,
      { objects },
    );
  if (blocker)
    return step('blocked', repository.lastScan?.at, say`${inRegistry}${blocker}`, { objects });
  if (!repository.lastScan)
    return step(
      'waiting',
      repository.createdAt,
      say`${nameOf(repository)} has not been scanned yet.`,
      { objects },
    );
  const hint = tagCount === 0 ? describeImageInUse(context, repository) : [];
  if (!tag)
    return step('done', repository.lastScan.at, say`Found ${count(tagCount, 'tag')}.${hint}`, {
      objects,
    });
  if (presence?.isInRegistry) {
    const { state, detail } = explainUnscanned(input, repository, isScanned === false);
    return step(state, null, say`${inRegistry}${detail}`, { objects });
  }
  if (presence)
    return step('waiting', null, say`${describePresence(input, repository, presence)}${hint}`, {
      objects,
    });
  const advice =
    input.presence === 'withheld' ? say`` : say` ${explainMissingList(context, repository)}`;
  const detail =
    explainAbsence(context, policy, repository, tag) ??
    say`Flux lists only ${latestTags.length} of this image's ${count(tagCount, 'tag')}, so Tagtrail cannot tell whether this tag exists.`;
  const { interval } = repository;
  const schedule =
    interval && interval > SLOW_SCANS
      ? say` Flux scans this image only every ${formatDuration(interval)}. If you have pushed the tag since the last scan, reconcile the ImageRepository to scan now.`
      : say``;
  return step('unknown', null, say`${detail}${hint}${schedule}${advice}`, { objects });
}
