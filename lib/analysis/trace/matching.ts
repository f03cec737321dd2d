import type { Context } from '@/lib/analysis/context';
import { isKustomizeFile } from '@/lib/analysis/markers/inclusions';
import type { Marker } from '@/lib/analysis/markers/marker';
import { isWithin, pathsOverlap } from '@/lib/model/folders';
import { groupBy } from '@/lib/model/group-by';
import type { ImageRef } from '@/lib/model/identity';
import { findCandidateAutomations, gitSourceOf } from '@/lib/model/links';
import { keyOf, type ImagePolicy, type Kustomization } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { cached } from '@/lib/model/tracking/cached';
import { admitsTag, rulesKeyOf } from './choice';
import type { Consumer } from './consumer';
import { workingMarkersOf } from './policy-markers';

// Decides which of an image's policies each container follows.

/** Kinds of evidence that a workload gets its tags from a policy, weakest first. */
export const MATCH_STRENGTH = {
  none: 0,
  image: 1,
  namespace: 2,
  repository: 3,
  folder: 4,
  marker: 5,
};

/** Comparisons for one image, which take about a tenth of a second. A thousand policies with markers need a few thousand. */
const MAX_COMPARISONS = 3_000_000;
/** What matching a pattern, or tracing one more workload, costs in comparisons. */
const EXPENSIVE_STEP_COST = 50;

export type MatchedConsumer = { consumer: Consumer; tie: number };
export type Matching = { won: Map<ImagePolicy, MatchedConsumer[]>; isComplete: boolean };
type PolicyMatch = { policies: ImagePolicy[]; tie: number };

const wordsOf = (...names: (string | undefined)[]): string[] => names.join(' ').split(/\W+/);

function matchStrengthWithoutMarker(
  snapshot: Snapshot,
  policy: ImagePolicy,
  { location, folders, workload }: Consumer,
): number {
  const loose =
    workload.namespace === policy.namespace ? MATCH_STRENGTH.namespace : MATCH_STRENGTH.image;
  const candidates = findCandidateAutomations(snapshot, policy);
  if (!location || candidates.length === 0) return loose;
  const writers = candidates.filter((each) => gitSourceOf(snapshot, each)?.location === location);
  if (writers.some(({ folder }) => folders.some((each) => pathsOverlap(folder, each))))
    return MATCH_STRENGTH.folder;
  if (writers.length > 0) return MATCH_STRENGTH.repository;
  return candidates.every((each) => gitSourceOf(snapshot, each)) ? MATCH_STRENGTH.none : loose;
}

/** What a marker sets: an image wherever it is used, or one object's. `own` is in the Kustomization's own folder. */
function scopesOf({ file, object }: Marker, { folder }: Kustomization): string[] {
  const scope = isKustomizeFile(file) ? 'images' : `object ${object?.name}`;
  return [scope, 'any', ...(isWithin(file, folder) ? [`own ${scope}`] : [])];
}

class Matcher {
  work = 0;
  /** By a Kustomization's key, and each of the marker's `scopesOf`. */
  private readonly marked = new Map<string, Set<ImagePolicy>>();
  /** Policies with the same namespace and automations are tied alike to any workload. */
  private readonly policyGroups: ImagePolicy[][];
  private readonly runningTags: Set<string>;

  constructor(
    private readonly context: Context,
    policies: ImagePolicy[],
    consumers: Consumer[],
  ) {
    for (const policy of policies) {
      for (const { marker, appliers } of workingMarkersOf(context, policy)) {
        for (const key of appliers.flatMap((each) =>
          scopesOf(marker, each).map((scope) => `${keyOf(each)} ${scope}`),
        ))
          this.marked.set(key, (this.marked.get(key) ?? new Set()).add(policy));
      }
    }
    const wiringOf = (policy: ImagePolicy): string =>
      [
        policy.namespace,
        ...findCandidateAutomations(context.snapshot, policy).map(({ name }) => name),
      ].join();
    this.policyGroups =
      policies.length > 1 ? [...groupBy(policies, wiringOf).values()] : [policies];
    this.runningTags = new Set(consumers.flatMap(({ images }) => images.map(({ tag }) => tag)));
  }

  /** The policies with the strongest tie to a workload. */
  findStrongestMatch(consumer: Consumer): PolicyMatch {
    const { kustomization, release, workload } = consumer;
    const applier = kustomization && keyOf(kustomization);
    const { name } = release ?? workload;
    // An overlay's marker overrides its base's, so the order is that in which kustomize lets them win.
    const marked =
      applier &&
      ['own images', 'images', `own object ${name}`, `object ${name}`, 'any']
        .map((scope) => this.marked.get(`${applier} ${scope}`))
        .find(Boolean);
    if (marked) return { policies: [...marked], tie: MATCH_STRENGTH.marker };

    const tiedAmong = (groups: ImagePolicy[][]): PolicyMatch => {
      this.work += groups.length * 10;
      const ties = groups.map(([first]) =>
        first
          ? matchStrengthWithoutMarker(this.context.snapshot, first, consumer)
          : MATCH_STRENGTH.none,
      );
      const tie = ties.reduce((most, each) => Math.max(most, each), MATCH_STRENGTH.none);
      return {
        policies:
          tie === MATCH_STRENGTH.none
            ? []
            : groups.filter((_, index) => ties[index] === tie).flat(),
        tie,
      };
    };
    // A neighbour that has the strongest tie possible, and admits the tags, beats every policy from elsewhere.
    const near = tiedAmong(
      this.policyGroups.filter(([first]) => first?.namespace === workload.namespace),
    );
    const isSettled =
      near.tie === (consumer.location ? MATCH_STRENGTH.folder : MATCH_STRENGTH.namespace) &&
      consumer.images.every(
        ({ tag }) =>
          near.policies.some((each) => each.selected?.tag === tag) ||
          this.admitting(near.policies, tag).length > 0,
      );
    return isSettled ? near : tiedAmong(this.policyGroups);
  }

  /** Of equally tied policies, those that a container most likely follows. Each sign outweighs all those after it. */
  pickLikeliest(
    policies: ImagePolicy[],
    { workload, kustomization }: Consumer,
    { tag }: ImageRef,
  ): ImagePolicy[] {
    if (policies.length < 2) return policies;
    const itsWords = new Set(wordsOf(workload.namespace, workload.name, kustomization?.name));
    const isNeighbour = ({ namespace }: ImagePolicy): boolean => namespace === workload.namespace;
    const hasIt = ({ selected }: ImagePolicy): boolean => selected?.tag === tag;
    const signs = [
      isNeighbour,
      hasIt,
      ({ selected }: ImagePolicy) => !selected || !this.runningTags.has(selected.tag),
      ({ previous }: ImagePolicy) => previous?.tag === tag,
      (policy: ImagePolicy) => wordsInName(policy).every((word) => itsWords.has(word)),
    ];
    const keepIfAny = (left: ImagePolicy[], kept: ImagePolicy[]): ImagePolicy[] => {
      this.work += left.length;
      return kept.length > 0 ? kept : left;
    };
    // The first sign is that it admits the tag, which a policy that has selected it does.
    const holders = policies.filter(hasIt);
    const isSettled =
      holders.some(isNeighbour) || (holders.length > 0 && !policies.some(isNeighbour));
    const admitting = keepIfAny(policies, isSettled ? holders : this.admitting(policies, tag));
    return signs.reduce((left, sign) => keepIfAny(left, left.filter(sign)), admitting);
  }

  private admitting(policies: ImagePolicy[], tag: string): ImagePolicy[] {
    const alike = [...groupBy(policies, rulesKeyIn).values()];
    this.work += alike.length * EXPENSIVE_STEP_COST;
    return alike.filter(([first]) => first && admitsTag(first, tag)).flat();
  }
}

const wordsInName = cached(({ name }: ImagePolicy) => wordsOf(name));
const rulesKeyIn = cached(rulesKeyOf);

export function matchContainers(
  context: Context,
  policies: ImagePolicy[],
  consumers: Consumer[],
): Matching {
  const matcher = new Matcher(context, policies, consumers);
  const won = new Map<ImagePolicy, MatchedConsumer[]>();
  for (const consumer of consumers) {
    if (matcher.work > MAX_COMPARISONS) return { won, isComplete: false };
    const { policies: tied, tie } = matcher.findStrongestMatch(consumer);
    const pairs = consumer.images.flatMap((image) =>
      matcher.pickLikeliest(tied, consumer, image).map((policy) => ({ policy, image })),
    );
    matcher.work += pairs.length * EXPENSIVE_STEP_COST;
    for (const [policy, own] of groupBy(pairs, (pair) => pair.policy)) {
      const earlier = won.get(policy) ?? [];
      earlier.push({ consumer: { ...consumer, images: own.map(({ image }) => image) }, tie });
      won.set(policy, earlier);
    }
  }
  return { won, isComplete: true };
}
