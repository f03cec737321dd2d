import type { ImageRef, Ref } from '@/lib/model/identity';
import { indexBy } from '@/lib/model/index-by';
import { keyOf, type HelmRelease, type Kustomization } from '@/lib/model/objects';
import { find, type Snapshot } from '@/lib/model/snapshot';
import { NO_SOURCE_CHAIN, resolveSourceChain, type SourceChain } from '@/lib/model/source-chain';
import type { DeployTarget, Workload } from '@/lib/model/workloads';

// What a tag ends up in, with the Flux objects that carry it there and whatever else decides when it serves.

export type Delivery = SourceChain & {
  kustomization: Kustomization | null;
  release: HelmRelease | null;
};

export type Consumer = Delivery & {
  workload: DeployTarget;
  /** Its containers that follow the app. */
  images: ImageRef[];
  /** What serves in its place: Flagger's primary, or an Argo Rollout that borrows its pod template. */
  servedBy: Workload | null;
};

const rolloutsByTemplate = indexBy(['Rollout'], ({ namespace, templateFrom }) =>
  templateFrom ? [keyOf({ namespace, name: templateFrom.name })] : [],
);
const primariesByTarget = indexBy(
  ['AppDeployment', 'DaemonSet'],
  ({ namespace, name, controlledBy }) =>
    controlledBy?.kind === 'Canary'
      ? [keyOf({ namespace, name: name.replace(/-primary$/, '') })]
      : [],
);

export function deliveryBy(snapshot: Snapshot, kustomization: Kustomization | null): Delivery {
  return {
    ...(kustomization ? resolveSourceChain(snapshot, kustomization) : NO_SOURCE_CHAIN),
    kustomization,
    release: null,
  };
}

/** Flagger's primaries and Knative's Deployments are copies of what Flux applies. */
export function isGeneratedCopy({ controlledBy }: DeployTarget): boolean {
  return controlledBy?.kind === 'Canary' || controlledBy?.kind === 'KnativeService';
}

/** `image` is canonical. */
export function consumerOf(snapshot: Snapshot, workload: DeployTarget, image: string): Consumer {
  const release = workload.release && find(snapshot, 'HelmRelease', workload.release);
  const owner = release?.owner ?? workload.owner;
  const servers = workload.selector
    ? [primariesByTarget, rolloutsByTemplate].flatMap((index): Workload[] =>
        index(snapshot, keyOf(workload)),
      )
    : [];
  return {
    ...deliveryBy(snapshot, owner && find(snapshot, 'Kustomization', owner)),
    release,
    workload,
    images: workload.images.filter(({ name }) => name === image),
    servedBy: servers[0] ?? null,
  };
}

/** The ResourceSet that makes a workload, or makes what applies it. */
export function findOwningResourceSet({ workload, release, kustomization }: Consumer): Ref | null {
  return workload.resourceSet ?? release?.resourceSet ?? kustomization?.resourceSet ?? null;
}
