// Which GitRepositories and Kustomizations carry a repository's files into the cluster.
import { cached } from '@/lib/model/tracking/cached';
import { ancestorsOf } from './folders';
import { groupBy } from './group-by';
import { branchesOf, gitSourceOf } from './links';
import type { Automation, GitRepository, Kustomization } from './objects';
import { all, type Snapshot } from './snapshot';
import { resolveSourceChain } from './source-chain';

const sourcesByBranch = cached((snapshot: Snapshot) =>
  groupBy(
    all(snapshot, 'GitRepository').filter(({ pin }) => pin === null),
    ({ location, branch }) => `${location} ${branch}`,
  ),
);

/** The GitRepositories that follow the head of a branch. */
export function findSourcesOnBranch(
  snapshot: Snapshot,
  location: string,
  branch: string | null,
): GitRepository[] {
  return sourcesByBranch(snapshot).get(`${location} ${branch}`) ?? [];
}

/** Returns the GitRepository whose artifact contains the branch that an automation checks out. */
export function findCheckoutSource(
  snapshot: Snapshot,
  automation: Automation,
): GitRepository | null {
  const own = gitSourceOf(snapshot, automation);
  if (!own) return null;
  const { checkout } = branchesOf(snapshot, automation);
  if (own.pin === null && own.branch === checkout) return own;
  // Search only these two namespaces. Another tenant's GitRepository could expose files that the automation's
  // owner may not see.
  const namespaces = [own.namespace, automation.namespace];
  return (
    findSourcesOnBranch(snapshot, own.location, checkout).find(({ namespace }) =>
      namespaces.includes(namespace),
    ) ?? null
  );
}

const appliers = cached((snapshot: Snapshot) => {
  const placed = all(snapshot, 'Kustomization').flatMap((kustomization) => {
    const { source, location, folders: paths } = resolveSourceChain(snapshot, kustomization);
    // The root of an OCI artifact could be any folder of the Git repository, so do not treat it as the
    // repository's root.
    const folders = source ? paths : paths.filter(Boolean);
    const keys = folders.flatMap((own) =>
      ancestorsOf(own).map(
        (folder, depth) => `${depth === 0 ? 'at' : 'under'} ${location} ${folder}`,
      ),
    );
    return [...new Set(keys)].map((key) => ({ kustomization, key }));
  });
  const groups = [...groupBy(placed, ({ key }) => key)];
  return new Map(groups.map(([key, group]) => [key, group.map((each) => each.kustomization)]));
});

export function appliersAt(snapshot: Snapshot, location: string, folder: string): Kustomization[] {
  return appliers(snapshot).get(`at ${location} ${folder}`) ?? [];
}

/** Returns the Kustomizations that apply `path`, or else those that apply its nearest parent folder. */
export function findNearestAppliers(
  snapshot: Snapshot,
  location: string,
  path: string,
): Kustomization[] {
  for (const folder of ancestorsOf(path)) {
    const found = appliersAt(snapshot, location, folder);
    if (found.length > 0) return found;
  }
  return [];
}

export function appliersUnder(
  snapshot: Snapshot,
  location: string,
  folder: string,
): Kustomization[] {
  return appliers(snapshot).get(`under ${location} ${folder}`) ?? [];
}
