import type { Ref } from './identity';
import { indexBy } from './index-by';
import { idOf, type FluxObject, type HelmRelease, type Kustomization } from './objects';
import { find, wasKindRead, type Snapshot } from './snapshot';
import { failureOf, hasUnobservedSpec, isWaitingForInput } from './status';
import { latestArtifactOf, resolveSourceChain } from './source-chain';

// Follows `spec.dependsOn` from a waiting Kustomization or HelmRelease to the dependency that blocks it.

type Applier = Kustomization | HelmRelease;

/** A dependency that blocks another object. `root` is null if the dependency does not exist. */
export type BlockingDependency = { ref: Ref; root: Applier | null; isCycle: boolean };

const dependents = indexBy(['Kustomization', 'HelmRelease'], ({ kind, dependsOn }) =>
  dependsOn.map((ref) => idOf({ kind, ...ref })),
);

export function dependentsOf(snapshot: Snapshot, applier: Applier): Applier[] {
  return dependents(snapshot, idOf(applier));
}

export function isWaitingForDependency(object: FluxObject): boolean {
  return failureOf(object)?.reason === 'DependencyNotReady';
}

/**
 * Returns whether a dependency is ready. If two Kustomizations share a source, Flux also requires the
 * dependency to have applied the newest revision.
 */
function satisfies(snapshot: Snapshot, dependency: Applier, waiter: Applier): boolean {
  if (dependency.ready?.status !== 'True' || hasUnobservedSpec(dependency)) return false;
  if (
    dependency.kind !== 'Kustomization' ||
    waiter.kind !== 'Kustomization' ||
    idOf(dependency.source) !== idOf(waiter.source)
  )
    return true;
  return (
    dependency.appliedCommit ===
    (latestArtifactOf(resolveSourceChain(snapshot, waiter))?.commit ?? dependency.appliedCommit)
  );
}

function collectBlockingDependencies(
  snapshot: Snapshot,
  waiter: Applier,
  path: Applier[],
  seen: Set<Applier>,
): BlockingDependency[] {
  return waiter.dependsOn.flatMap((ref): BlockingDependency[] => {
    const root = find(snapshot, waiter.kind, ref);
    if (!root)
      return wasKindRead(snapshot, { kind: waiter.kind, ...ref })
        ? [{ ref, root, isCycle: false }]
        : [];
    if (path.includes(root)) return [{ ref, root, isCycle: true }];
    if (seen.has(root) || satisfies(snapshot, root, waiter)) return [];
    seen.add(root);
    const deeper =
      isWaitingForDependency(root) && !root.suspended
        ? collectBlockingDependencies(snapshot, root, [...path, root], seen)
        : [];
    return deeper.length > 0 ? deeper : [{ ref, root, isCycle: false }];
  });
}

/** Returns true if the dependency will not become ready until someone fixes or resumes it. */
export function isDependencyBroken({ root, isCycle }: BlockingDependency): boolean {
  const failure = root && failureOf(root);
  return !root || isCycle || root.suspended || (failure !== null && !isWaitingForInput(failure));
}

/**
 * Returns the dependency at the end of the `dependsOn` chain that an object is waiting for. If there are
 * several, a broken one is preferred.
 */
export function findBlockingDependency(
  snapshot: Snapshot,
  waiter: Applier,
): BlockingDependency | null {
  const blockers = isWaitingForDependency(waiter)
    ? collectBlockingDependencies(snapshot, waiter, [waiter], new Set())
    : [];
  return blockers.find(isDependencyBroken) ?? blockers[0] ?? null;
}
