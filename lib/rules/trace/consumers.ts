// Which workloads are a policy's. Several policies may follow one image, as staging and production do.
import { sourceAppliedBy } from '@/lib/flux/delivery';
import { isWithin, pathsOverlap } from '@/lib/flux/folders';
import { groupBy } from '@/lib/flux/group-by';
import { candidatesOf, gitSourceOf } from '@/lib/flux/links';
import type {
  Automation,
  GitRepository,
  HelmRelease,
  ImagePolicy,
  ImageRef,
  Kustomization,
} from '@/lib/flux/model';
import { all, cached, find, type Snapshot } from '@/lib/flux/snapshot';
import type { Workload } from '@/lib/flux/workload-model';
import type { Context } from '../rule';
import { admitsTag, canonicalImageOf } from './choice';
import { markersWritten } from './marker-sight';

/** One way from Git into the cluster. */
export type Delivery = {
  source: GitRepository | null;
  kustomization: Kustomization | null;
  release: HelmRelease | null;
};
export type Consumer = Delivery & { workload: Workload; images: ImageRef[] };

const consumersByImage = cached((snapshot: Snapshot) => {
  const workloads = (['AppDeployment', 'StatefulSet', 'DaemonSet', 'CronJob'] as const).flatMap(
    (kind): Workload[] => all(snapshot, kind),
  );
  const consumers = workloads.flatMap((workload) => {
    const release = workload.release && find(snapshot, 'HelmRelease', workload.release);
    const owner = release?.owner ?? workload.owner;
    const kustomization = owner && find(snapshot, 'Kustomization', owner);
    const source = kustomization && sourceAppliedBy(snapshot, kustomization);
    return [...groupBy(workload.images, ({ name }) => name).values()].map((images): Consumer => ({
      workload,
      images,
      release,
      kustomization,
      source,
    }));
  });
  return groupBy(consumers, ({ images }) => images[0]?.name);
});

const policiesByImage = cached((snapshot: Snapshot) =>
  groupBy(all(snapshot, 'ImagePolicy'), (policy) => canonicalImageOf(snapshot, policy)),
);

/** How surely a policy's tags reach a workload, weakest first. */
const TIES = ['none', 'image', 'namespace', 'repository', 'folder', 'marker'] as const;
type Tie = (typeof TIES)[number];

function tieThrough(
  context: Context,
  policy: ImagePolicy,
  automation: Automation,
  { source, kustomization }: Consumer,
): Tie | null {
  const written = gitSourceOf(context.snapshot, automation);
  if (!source || !kustomization || !written) return null;
  if (source.location !== written.location) return 'none';
  const { folder } = kustomization;
  if (markersWritten(context, automation, policy).some(({ file }) => isWithin(file, folder)))
    return 'marker';
  return pathsOverlap(automation.folder, folder) ? 'folder' : 'repository';
}

function strengthOf(context: Context, policy: ImagePolicy, consumer: Consumer): number {
  const loose = consumer.workload.namespace === policy.namespace ? 'namespace' : 'image';
  const ties = candidatesOf(context.snapshot, policy).map(
    (automation) => tieThrough(context, policy, automation, consumer) ?? loose,
  );
  return Math.max(...(ties.length > 0 ? ties : [loose as Tie]).map((tie) => TIES.indexOf(tie)));
}

/** Between equal ties, a policy that has selected the very tag comes first, then a neighbour. */
function claimOn(
  context: Context,
  policy: ImagePolicy,
  consumer: Consumer,
  { tag }: ImageRef,
): number {
  const strength = strengthOf(context, policy, consumer);
  const isSelected = policy.selected?.tag === tag;
  const isNeighbour = consumer.workload.namespace === policy.namespace;
  return (
    strength &&
    8 * strength + 4 * Number(admitsTag(policy, tag)) + 2 * Number(isNeighbour) + Number(isSelected)
  );
}

const strongestClaims = cached((context: Context) =>
  cached((consumer: Consumer) => {
    const rivals = policiesByImage(context.snapshot).get(consumer.images[0]?.name ?? '') ?? [];
    return consumer.images.map((image) =>
      rivals.reduce((most, rival) => Math.max(most, claimOn(context, rival, consumer, image)), 0),
    );
  }),
);

function attribute(context: Context, policy: ImagePolicy): Consumer[] {
  const { snapshot } = context;
  const image = canonicalImageOf(snapshot, policy);
  const isShared = (policiesByImage(snapshot).get(image)?.length ?? 0) > 1;
  const claimed = (consumersByImage(snapshot).get(image) ?? []).flatMap((consumer) => {
    const strongest = isShared ? strongestClaims(context)(consumer) : [];
    const images = consumer.images.filter(
      (each, index) =>
        !isShared || claimOn(context, policy, consumer, each) >= (strongest[index] ?? 0),
    );
    const strength = images.length > 0 ? strengthOf(context, policy, consumer) : 0;
    return strength > 0 ? [{ consumer: { ...consumer, images }, strength }] : [];
  });
  const best = claimed.reduce((most, { strength }) => Math.max(most, strength), 0);
  const closest = claimed
    .filter(({ strength }) => strength === best)
    .map(({ consumer }) => consumer);

  // A container on a line of tags that the policy leaves out is there on purpose, unless it is the only one.
  const isInLine = ({ tag }: ImageRef): boolean =>
    !tag || tag === policy.selected?.tag || admitsTag(policy, tag);
  const inLine = closest
    .map((consumer) => ({ ...consumer, images: consumer.images.filter(isInLine) }))
    .filter(({ images }) => images.length > 0);
  return inLine.length > 0 || best <= TIES.indexOf('image') ? inLine : closest;
}

const attributed = cached((context: Context) =>
  cached((policy: ImagePolicy) => attribute(context, policy)),
);

export function consumersOf(context: Context, policy: ImagePolicy): Consumer[] {
  return attributed(context)(policy);
}
