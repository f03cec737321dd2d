import { uniq } from 'es-toolkit';
import type { Context } from '@/lib/analysis/context';
import { admitsTag, canonicalImageOf } from '@/lib/analysis/trace/choice';
import { canonicalImage } from '@/lib/model/hosts';
import type { ImageRef } from '@/lib/model/identity';
import { indexBy, type IndexGroup } from '@/lib/model/index-by';
import { WORKLOAD_TABLES } from '@/lib/model/kinds';
import { policiesFedBy, repositoryOf, resourceSetsOf } from '@/lib/model/links';
import { lastPartOf } from '@/lib/model/nearest-names';
import {
  scansForItself,
  type App,
  type ImagePolicy,
  type InputProvider,
} from '@/lib/model/objects';
import { withImage } from '@/lib/model/parts';
import { find, type Snapshot } from '@/lib/model/snapshot';
import { cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import {
  consumerOf,
  findDeletedApplier,
  findOwningResourceSet,
  isGeneratedCopy,
  type Consumer,
} from './consumer';
import { matchContainers, MATCH_STRENGTH, type Matching, type MatchedConsumer } from './matching';
import { suggestMarkerField, workingMarkersOf } from './policy-markers';
import { versionedTargetsOf } from './versioned';

// Works out which workloads get their tag from a policy. Several policies may follow one image, for example
// one for staging and one for production.

/** `isComplete` is false when the image has too many policies and workloads to match them all. */
export type Attribution = { consumers: Consumer[]; isComplete: boolean };

export const workloadsByImage = indexBy(
  WORKLOAD_TABLES,
  ({ images }) => images.map(({ name }) => name),
  withImage,
);
const repositoriesByImage = indexBy(
  ['ImageRepository'],
  ({ image }) => [canonicalImage(image)],
  withImage,
);
const policiesBySelection = indexBy(
  ['ImagePolicy'],
  ({ selected }) => (selected ? [canonicalImage(selected.name)] : []),
  withImage,
);

const providersByImage = indexBy(['ResourceSetInputProvider'], ({ image }) => [
  canonicalImage(image),
]);

/** Returns the apps that follow an image. `image` must be a name returned by `canonicalImage`. */
export function appsOnImage(snapshot: Snapshot, image: string): App[] {
  return [...policiesOnImage(snapshot, image), ...providersByImage(snapshot, image)];
}

function policiesOnImage(snapshot: Snapshot, image: string): ImagePolicy[] {
  const scanning = repositoriesByImage(snapshot, image).flatMap((each) =>
    policiesFedBy(snapshot, each),
  );
  const unlinked = policiesBySelection(snapshot, image).filter(
    (each) => !repositoryOf(snapshot, each)?.image,
  );
  return [...scanning, ...unlinked];
}

/** The image's workloads, without the copies that Flagger and Knative make. */
export function consumersOn(snapshot: Snapshot, image: string): Consumer[] {
  return workloadsByImage(snapshot, image)
    .filter((each) => !isGeneratedCopy(each))
    .map((each) => consumerOf(snapshot, each, image));
}

/**
 * Returns whether a workload comes from a ResourceSet that uses this input provider. If the ResourceSet
 * cannot be read, it is assumed to do so when it is in the provider's namespace.
 */
function isMadeFrom(snapshot: Snapshot, provider: InputProvider, consumer: Consumer): boolean {
  const ref = findOwningResourceSet(consumer);
  const set = ref && find(snapshot, 'ResourceSet', ref);
  return set
    ? resourceSetsOf(snapshot, provider).includes(set)
    : ref?.namespace === provider.namespace;
}

function consumersOfProvider(
  context: Context,
  provider: InputProvider,
  candidates: Consumer[],
): Consumer[] {
  const { snapshot } = context;
  const made = candidates.filter((each) => isMadeFrom(snapshot, provider, each));
  // A ResourceSet might create no workload, and instead write the tag into a ConfigMap that a Kustomization
  // or HelmRelease reads.
  const readers = candidates.filter(({ kustomization, release }) =>
    [kustomization, release].some(
      (each) => each?.namespace === provider.namespace && each.variableSources.length > 0,
    ),
  );
  const isOnlyApp = appsOnImage(snapshot, canonicalImage(provider.image)).length === 1;
  const found = made.length > 0 || !isOnlyApp ? made : readers;
  // A provider that exports several tags gets one workload for each tag. Only the workload for the
  // highest-ranked tag is traced.
  const withBestTag = found.filter(
    ({ images }) => !images.every(({ tag }) => provider.tags.indexOf(tag) > 0),
  );
  return pickBestMatches(
    context,
    provider,
    (withBestTag.length > 0 ? withBestTag : found).map((consumer) => ({
      consumer,
      tie: MATCH_STRENGTH.marker,
    })),
  );
}

/**
 * Of the workloads matched to a policy, keeps those with the strongest evidence for the match. A workload under
 * the automation's path is always kept, because its marker may be missing. So is a workload
 * whose Kustomization was deleted, if the policy has a marked line that nothing applies.
 */
function pickBestMatches(context: Context, policy: App, matched: MatchedConsumer[]): Consumer[] {
  const best = matched.reduce((most, { tie }) => Math.max(most, tie), 0);
  const closest = matched.filter(
    ({ tie, consumer }) =>
      tie >= Math.min(best, MATCH_STRENGTH.folder) ||
      (findDeletedApplier(context.snapshot, consumer) &&
        workingMarkersOf(context, policy).some(({ appliers }) => appliers.length === 0)),
  );
  // A container whose tag the policy's rules exclude is assumed to be pinned on purpose. It is left out, unless
  // that would leave the policy, or a Kustomization that applies its marker, with no workload.
  const followsPolicy = ({ tag }: ImageRef): boolean =>
    !tag || tag === policy.selected?.tag || admitsTag(policy, tag);
  const following = closest.filter(({ consumer }) => consumer.images.some(followsPolicy));
  const appliers = new Set(following.map(({ consumer }) => consumer.kustomization));
  return closest.flatMap(({ consumer, tie }) => {
    const images = consumer.images.filter(followsPolicy);
    if (images.length === consumer.images.length && images.length > 0) return [consumer];
    if (images.length > 0) return [{ ...consumer, images }];
    const isNeeded =
      tie === MATCH_STRENGTH.marker
        ? !appliers.has(consumer.kustomization)
        : following.length === 0 && tie === best && best > MATCH_STRENGTH.image;
    return isNeeded ? [consumer] : [];
  });
}

const workloadsByImageName = indexBy(WORKLOAD_TABLES, ({ images }) =>
  uniq(images.map(({ name }) => lastPartOf(name))),
);
const repositoriesByImageName = indexBy(['ImageRepository'], ({ image }) => [lastPartOf(image)]);

/** Whether an app follows this image, or an image with the same name on another registry or path. */
export function mayBeAutomated(snapshot: Snapshot, image: string): boolean {
  return (
    appsOnImage(snapshot, image).length > 0 ||
    repositoriesByImageName(snapshot, lastPartOf(image)).length > 0
  );
}

/**
 * An overlay may pull the image from a mirror, under another registry or path. Finds such workloads in the
 * Kustomizations that apply the policy's marker and have no workload with the policy's own image.
 */
function findMirroredConsumers(context: Context, policy: App, found: Consumer[]): Consumer[] {
  const { snapshot } = context;
  const appliers = workingMarkersOf(context, policy)
    .flatMap((line) => (suggestMarkerField(line.marker) ? [] : line.appliers))
    .filter((applier) => !found.some(({ kustomization }) => kustomization === applier));
  if (appliers.length === 0) return [];
  const name = lastPartOf(canonicalImageOf(snapshot, policy));
  return workloadsByImageName(snapshot, name).flatMap((workload) => {
    const mirror = workload.images.find(
      (image) => lastPartOf(image.name) === name && appsOnImage(snapshot, image.name).length === 0,
    );
    const consumer =
      mirror && !isGeneratedCopy(workload) && consumerOf(snapshot, workload, mirror.name);
    return consumer && appliers.some((applier) => applier === consumer.kustomization)
      ? [consumer]
      : [];
  });
}

function matchOn(context: Context, image: string): Matching {
  const { snapshot } = context;
  const providers = providersByImage(snapshot, image);
  const consumers = consumersOn(snapshot, image).filter(
    (each) => !providers.some((provider) => isMadeFrom(snapshot, provider, each)),
  );
  return matchContainers(context, policiesOnImage(snapshot, image), consumers);
}

/**
 * Returns null for an image with one policy, as most have. Keeping a result that no other policy needs would only
 * use memory. The policies are counted here, and not by each of them, because an image can have a thousand.
 * The cache is keyed on the image's group of workloads, so an entry is freed when those workloads are deleted.
 */
const sharedMatchings = cachedPair((context: Context, group: IndexGroup) =>
  policiesOnImage(context.snapshot, group.key).length > 1 ? matchOn(context, group.key) : null,
);

/**
 * Returns the workloads that get their tag from an app. It is cached so that a change to one policy or
 * workload re-evaluates only the apps whose list of workloads changes.
 */
export const attributeWorkloads = cachedPair((context: Context, policy: App): Attribution => {
  const { snapshot } = context;
  const image = canonicalImageOf(snapshot, policy);
  const group = workloadsByImage.group(snapshot, image);
  const versioned = (): Consumer[] =>
    versionedTargetsOf(context, policy, image).map((each) => consumerOf(snapshot, each, image));
  if (scansForItself(policy))
    return {
      consumers: consumersOfProvider(
        context,
        policy,
        group ? consumersOn(snapshot, image) : versioned(),
      ),
      isComplete: true,
    };
  const { won, isComplete } = group
    ? (sharedMatchings(context, group) ?? matchOn(context, image))
    : matchVersioned(context, image, versioned());
  const consumers = pickBestMatches(context, policy, won.get(policy) ?? []);
  return {
    consumers: consumers.concat(findMirroredConsumers(context, policy, consumers)),
    isComplete,
  };
}, isEquivalent);

function matchVersioned(context: Context, image: string, consumers: Consumer[]): Matching {
  return matchContainers(
    context,
    consumers.length > 0 ? policiesOnImage(context.snapshot, image) : [],
    consumers,
  );
}

/**
 * Returns whether a Deployment generated by Knative uses the image, which shows that a Knative Service does.
 */
export function runsOnKnative(snapshot: Snapshot, image: string): boolean {
  return workloadsByImage(snapshot, image).some(
    ({ controlledBy }) => controlledBy?.kind === 'KnativeService',
  );
}

export function consumersOf(context: Context, policy: App): Consumer[] {
  return attributeWorkloads(context, policy).consumers;
}
