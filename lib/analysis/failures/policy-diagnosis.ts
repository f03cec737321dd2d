import type { Condition } from '@/lib/model/identity';
import { commandOn, referenceIn } from '@/lib/model/mentions';
import type { ImagePolicy } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { say, type Text } from '@/lib/text/spans';
import { classifyPolicyFailure, type PolicyCause } from './causes';
import { explainDisabledFeatureGate } from './credentials';
import { applyRefinement, unknownFailure, type Diagnosis } from './diagnosis';

type Facts = { repository: Text; rescan: Text };

export const POLICY_DIAGNOSES: Record<PolicyCause, (facts: Facts) => Diagnosis> = {
  'no-matching-tag': () => ({
    title: 'No tag matches the policy',
    problem: say`finds no tag that matches its tag filter and version range`,
    fix: {
      text: say`Compare spec.filterTags and spec.policy with the tags that Flux found in the registry. A semver range excludes prereleases unless the range itself contains a prerelease, as in >=1.0.0-0.`,
    },
  }),
  'bad-extract': () => ({
    title: 'Tag filter extracts no number',
    problem: say`sorts tags numerically, but the value extracted from at least one tag is not a number`,
    fix: {
      text: say`Change spec.filterTags.pattern to match only the tags that you want. Then set spec.filterTags.extract to a capture group that contains only digits.`,
    },
  }),
  'no-tags': ({ repository, rescan }) => ({
    title: 'Policy has no tags to choose from',
    problem: say`has not received any tags from image repository ${repository}`,
    fix: {
      text: say`The controller's tag database is empty for this image. Check that the image has tags in the registry, and then scan it again.`,
      command: rescan,
    },
    nature: 'routine',
  }),
  'digest-failing': ({ repository }) => ({
    title: "The tag's digest cannot be read",
    problem: say`cannot read the digest of the tag that it selects`,
    fix: {
      text: say`Check that the tag still exists, and that the credentials of image repository ${repository} are allowed to pull the image, not just to list its tags.`,
    },
    nature: 'passing',
  }),
  'repository-missing': ({ repository }) => ({
    title: 'ImageRepository does not exist',
    problem: say`refers to image repository ${repository}, which its controller cannot find`,
    fix: {
      text: say`Create the ImageRepository, or correct spec.imageRepositoryRef. If the controller is sharded, the policy and its ImageRepository must be on the same shard.`,
    },
  }),
  'access-denied': ({ repository }) => ({
    title: 'Cross-namespace repository is blocked',
    problem: say`is not allowed to use image repository ${repository}, which is in another namespace`,
    fix: {
      text: say`Allow the policy's namespace in the ImageRepository's spec.accessFrom. If the controller runs with --no-cross-namespace-refs, create an ImageRepository in the policy's namespace instead.`,
    },
  }),
  'invalid-spec': () => ({
    title: 'Policy spec is invalid',
    problem: say`has an invalid spec`,
    fix: { text: say`Correct the field named in the error message.` },
  }),
};

export function policyDiagnosis(
  snapshot: Snapshot,
  policy: ImagePolicy,
  cause: PolicyCause,
): Diagnosis {
  return POLICY_DIAGNOSES[cause]({
    repository: referenceIn(policy, 'ImageRepository', policy.repository),
    rescan: commandOn(snapshot, 'reconcile', { ...policy.repository, kind: 'ImageRepository' }),
  });
}

export function diagnosePolicy(
  snapshot: Snapshot,
  policy: ImagePolicy,
  failure: Condition,
): { cause: PolicyCause | null; diagnosis: Diagnosis } {
  const cause = classifyPolicyFailure(failure);
  if (!cause) return { cause, diagnosis: unknownFailure('Policy is failing') };
  const diagnosis = policyDiagnosis(snapshot, policy, cause);
  return {
    cause,
    diagnosis: applyRefinement(
      diagnosis,
      policy,
      explainDisabledFeatureGate(failure.message, 'image-reflector-controller'),
    ),
  };
}
