import { followDigest, withAcceptance } from '@/lib/analysis/changes/policy-changes';
import { appsOnImage } from '@/lib/analysis/destinations/consumers';
import { findBlocker } from '@/lib/analysis/trace/blockers';
import {
  admitsTag,
  canonicalImageOf,
  choiceOf,
  outranks,
  tagPolicyOf,
} from '@/lib/analysis/trace/choice';
import { overdueSince } from '@/lib/analysis/trace/selected';
import { acceptsActions } from '@/lib/model/controllers';
import { APP_KINDS } from '@/lib/model/kinds';
import { commandOn, dataOf, describeMoment, named } from '@/lib/model/mentions';
import { say } from '@/lib/text/spans';
import { changedFormat } from './common/changed-format';
import { excludedTag } from './common/excluded-tags';
import { strayTag } from './common/stray-tag';
import {
  buildEvidence,
  findTagsWithOutcome,
  hasSelectedTag,
  listCandidateTags,
  scannedTag,
  selectedTag,
  type AppWithTag,
} from './common/suspect-policy';
import { descending, textOrder, unorderedTags } from './common/tag-order';
import { checkWrittenTags } from './manifests/written-tags';
import { linkBySelectedTag } from './roots/registry-links';
import { runNamedChecks, forKinds, type Check, type Rule } from './rule';

const CAUSES = [
  'not-reevaluated',
  'stray-tag',
  'unordered-tags',
  'text-order',
  'descending',
  'prerelease-excluded',
  'floating-tag',
  'excluded-tag',
  'format-changed',
  'rejects-current-tag',
] as const;
type Cause = (typeof CAUSES)[number];

const prereleaseExcluded: Check<AppWithTag, Cause> = (context, policy) => {
  const [first, ...others] = findTagsWithOutcome(context, policy, 'prerelease-excluded')
    .map(({ tag }) => tag)
    .filter((tag) => outranks(policy, tag, policy.selected.tag));
  const rules = tagPolicyOf(policy);
  if (!first || rules?.order.by !== 'semver') return null;
  const newest = others.reduce((best, tag) => (outranks(policy, tag, best) ? tag : best), first);
  // If another policy accepts the prereleases, such as one for staging, this policy excludes them on purpose.
  const siblings = appsOnImage(context.snapshot, canonicalImageOf(context.snapshot, policy));
  if (siblings.some((each) => each !== policy && admitsTag(each, newest))) return null;
  const text = say`If you do not want prereleases, no action is needed. To include them, add -0 to each version in the range, as in >=1.0.0-0.`;
  return {
    cause: 'prerelease-excluded',
    severity: 'info',
    title: 'Newer tags count as prereleases',
    summary: say`Policy ${named(policy)} stays on ${selectedTag(policy)}, because the newer tag ${scannedTag(policy, newest)} counts as a prerelease in semver, and the policy's range, ${dataOf(policy, rules.order.range)}, excludes prereleases.`,
    since: null,
    evidence: buildEvidence(policy, newest),
    fix: withAcceptance(context, policy, newest, text, 'held-back'),
  };
};

const floatingTag: Check<AppWithTag, Cause> = (context, policy) => {
  const { tag } = policy.selected;
  if (
    policy.followsDigest ||
    listCandidateTags(context, policy).length > 2 ||
    /\d|^[a-f]{7,}$/.test(tag)
  )
    return null;
  return {
    cause: 'floating-tag',
    severity: 'info',
    title: 'Policy selects a tag that never changes',
    summary: say`Policy ${named(policy)} selects ${selectedTag(policy)} and does not follow its digest, so pushing a new image with the same tag changes nothing in Git and deploys nothing.`,
    since: null,
    evidence: buildEvidence(policy),
    fix: {
      text: say`Give each build its own tag. On Flux 2.6 or later, you can instead set spec.digestReflectionPolicy to Always, so that the policy follows the image's digest.`,
      ...(acceptsActions(policy) && {
        change: followDigest(policy),
      }),
    },
  };
};

const notReevaluated: Check<AppWithTag, Cause> = (context, policy) => {
  const { snapshot } = context;
  const { preferred } = choiceOf(snapshot, policy);
  const since = preferred && !findBlocker(context, policy) ? overdueSince(context, policy) : null;
  if (!preferred || since === null) return null;
  const target = acceptsActions(policy)
    ? policy
    : ({ ...policy.repository, kind: 'ImageRepository' } as const);
  return {
    cause: 'not-reevaluated',
    severity: 'warning',
    title: 'Policy has missed a tag',
    summary: say`Policy ${named(policy)} stays on ${selectedTag(policy)}, although the last scan found ${scannedTag(policy, preferred)}, which the policy should have selected.`,
    since: context.memory ? since : null,
    evidence: [
      ...buildEvidence(policy, preferred),
      { label: 'Scanned', value: describeMoment(since, snapshot.now) },
    ],
    fix: {
      text: say`Reconcile the ${target.kind === 'ImageRepository' ? 'image repository' : 'policy'}. If the policy still selects the old tag, restart image-reflector-controller so that it reads all tags again.`,
      command: commandOn(snapshot, 'reconcile', target),
    },
  };
};

export const policySuspect: Rule<Cause> = {
  code: 'policy-suspect',
  causes: CAUSES,
  needs: ['ImagePolicy', 'ImageRepository'],
  evaluatesManifests: false,
  label: 'Suspect',
  blocksApps: true,
  incident: null,
  manifestChecks: { ImagePolicy: checkWrittenTags },
  findLinks: linkBySelectedTag,
  checks: forKinds(APP_KINDS, (context, policy) =>
    hasSelectedTag(policy)
      ? runNamedChecks<AppWithTag, Cause>(context, policy, {
          notReevaluated,
          strayTag,
          unorderedTags,
          textOrder,
          descending,
          prereleaseExcluded,
          floatingTag,
          excludedTag,
          changedFormat,
        })
      : null,
  ),
};
