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
    problem: say`finds no tag that passes its filter and range`,
    fix: {
      text: say`Compare spec.filterTags and spec.policy with the tags scanned. A semver range leaves out prereleases unless it names one, as in >=1.0.0-0.`,
    },
  }),
  'bad-extract': () => ({
    title: 'Tag filter extracts no number',
    problem: say`orders tags by number, but a tag gives it something else`,
    fix: {
      text: say`Make spec.filterTags.pattern admit only the tags meant, and extract name a group of it that holds digits alone.`,
    },
  }),
  'no-tags': ({ repository, rescan }) => ({
    title: 'Policy has no tags to choose from',
    problem: say`has no tags from image repository ${repository}`,
    fix: {
      text: say`The controller's tag database is empty for this image. Check that the image has tags, and rescan.`,
      command: rescan,
    },
    nature: 'routine',
  }),
  'digest-failing': ({ repository }) => ({
    title: "The tag's digest cannot be read",
    problem: say`cannot read the digest of the tag that it selects`,
    fix: {
      text: say`Check that the tag still exists, and that the credentials of image repository ${repository} may pull the image as well as list its tags.`,
    },
    nature: 'passing',
  }),
  'repository-missing': ({ repository }) => ({
    title: 'ImageRepository does not exist',
    problem: say`refers to image repository ${repository}, which its controller cannot find`,
    fix: {
      text: say`Create it, or correct spec.imageRepositoryRef. With shards, a policy and its repository need the same one.`,
    },
  }),
  'access-denied': ({ repository }) => ({
    title: 'Cross-namespace repository is blocked',
    problem: say`may not use image repository ${repository} from another namespace`,
    fix: {
      text: say`Admit this namespace in the repository's spec.accessFrom. Under --no-cross-namespace-refs, create a repository beside the policy.`,
    },
  }),
  'invalid-spec': () => ({
    title: 'Policy spec is invalid',
    problem: say`has a spec that the controller cannot act on`,
    fix: { text: say`Correct the field that is named.` },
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
