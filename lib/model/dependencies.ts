import type { Ref } from './identity';
import { indexBy } from './index-by';
import { idOf, type FluxObject, type HelmRelease, type Kustomization } from './objects';
import { find, wasKindRead, type Snapshot } from './snapshot';
import { failureOf, hasUnobservedSpec, isWaitingForInput } from './status';
import { latestArtifactOf, resolveSourceChain } from './source-chain';

// Follows `dependsOn` from a waiting object to the one that holds it up.

type Applier = Kustomization | HelmRelease;

/** `root` is null when the object that is waited for does not exist. */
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

/** A Kustomization also waits for a dependency on the same source to apply the newest revision. */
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

/** Whether it will go on waiting until somebody acts. */
export function isDependencyBroken({ root, isCycle }: BlockingDependency): boolean {
  const failure = root && failureOf(root);
  return !root || isCycle || root.suspended || (failure !== null && !isWaitingForInput(failure));
}

/** What an object is waiting for in the end, and a broken one if there is any. */
export function findBlockingDependency(
  snapshot: Snapshot,
  waiter: Applier,
): BlockingDependency | null {
  const blockers = isWaitingForDependency(waiter)
    ? collectBlockingDependencies(snapshot, waiter, [waiter], new Set())
    : [];
  return blockers.find(isDependencyBroken) ?? blockers[0] ?? null;
}
