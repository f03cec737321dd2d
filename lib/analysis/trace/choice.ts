// What a policy makes of the tags that are visible, worked out as its controller does.
import { LRUCache } from 'lru-cache';
import {
  findDroppedExports,
  pinPolicyTo,
  policyPatch,
  providerPatch,
} from '@/lib/analysis/tags/patches';
import {
  ranksAbove,
  selectTag,
  type TagPolicy,
  type TagVerdict,
} from '@/lib/analysis/tags/select-tag';
import { canonicalImage } from '@/lib/model/hosts';
import { repositoryOf } from '@/lib/model/links';
import { scansForItself, type App, type ImageRepository } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { cached, isEquivalent, perRun } from '@/lib/model/tracking/cached';

export function tagPolicyOf({ order, filter }: App): TagPolicy | null {
  return order && { order, filter };
}

/** Null when the policy is invalid. */
export function verdictOnTag(policy: App, tag: string): TagVerdict | null {
  const rules = tagPolicyOf(policy);
  return (rules && selectTag(rules, [tag]).verdicts[0]) ?? null;
}

const admissions = new LRUCache<string, boolean>({ max: 50_000 });

/** Equal for policies that choose alike. */
export function rulesKeyOf({ ordering, filter }: App): string {
  return `${ordering}\n${filter?.pattern}\n${filter?.extract}`;
}

/** Cached, since it is asked for each workload's tag, and a pattern is slow to match. */
export function admitsTag(policy: App, tag: string): boolean {
  const key = `${rulesKeyOf(policy)}\n${tag}`;
  const isAdmitted = admissions.get(key) ?? verdictOnTag(policy, tag)?.outcome === 'selected';
  admissions.set(key, isAdmitted);
  return isAdmitted;
}

export function outranks(policy: App, tag: string, other: string): boolean {
  const rules = tagPolicyOf(policy);
  return rules !== null && ranksAbove(rules, tag, other) === true;
}

export type Choice = {
  verdicts: TagVerdict[];
  /** A visible tag that the policy should have taken in place of its present one. */
  preferred: string | null;
};

/** Cached, so that a scan that finds the same tags reruns none of its policies. */
export const visibleTagsOf = cached(
  ({ lastScan }: ImageRepository) => lastScan?.latestTags ?? [],
  isEquivalent,
);

/** The tags that Flux shows of an app's image. */
export function tagsSeenBy(snapshot: Snapshot, policy: App): string[] {
  if (scansForItself(policy)) return policy.tags;
  const repository = repositoryOf(snapshot, policy);
  return repository ? visibleTagsOf(repository) : [];
}

export const choiceOf = perRun((snapshot: Snapshot, policy: App): Choice => {
  const tags = tagsSeenBy(snapshot, policy);
  const rules = tagPolicyOf(policy);
  const { selected: best = null, verdicts = [] } = rules ? selectTag(rules, tags) : {};
  const present = policy.selected?.tag;
  // A suspended policy keeps its tag even when it has since been pinned to another.
  const isBetter =
    best !== null &&
    best !== present &&
    (!present ||
      outranks(policy, best, present) ||
      (policy.suspended && !admitsTag(policy, present)));
  return { verdicts, preferred: isBetter ? best : null };
});

/** The image as its ImageRepository spells it, or else as the policy selected it. Empty if neither is known. */
export function imageOf(snapshot: Snapshot, policy: App): string {
  if (scansForItself(policy)) return policy.image;
  return repositoryOf(snapshot, policy)?.image || (policy.selected?.name ?? '');
}

export function canonicalImageOf(snapshot: Snapshot, policy: App): string {
  return canonicalImage(imageOf(snapshot, policy));
}

/** A merge patch that makes an app select this tag and no other. Null if it does already, or if a pin would delete workloads. */
export function pinPatch(snapshot: Snapshot, policy: App, tag: string): object | null {
  if (policy.kind !== 'ImagePolicy' && findDroppedExports(policy.tags, tag).length > 0) return null;
  const rules = tagPolicyOf(policy);
  const pin = pinPolicyTo(rules, tag, [
    ...tagsSeenBy(snapshot, policy),
    policy.selected?.tag ?? tag,
  ]);
  return appPatch(policy, pin);
}

/** A merge patch that gives an app other rules. Null if they are its own. */
export function appPatch(policy: App, rules: TagPolicy): object | null {
  return (policy.kind === 'ImagePolicy' ? policyPatch : providerPatch)(tagPolicyOf(policy), rules);
}
