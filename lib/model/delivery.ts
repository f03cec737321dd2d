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

/** The GitRepository whose artifact shows the files that an automation works on. */
export function findCheckoutSource(
  snapshot: Snapshot,
  automation: Automation,
): GitRepository | null {
  const own = gitSourceOf(snapshot, automation);
  if (!own) return null;
  const { checkout } = branchesOf(snapshot, automation);
  if (own.pin === null && own.branch === checkout) return own;
  // Another tenant's GitRepository may show what this one has no right to see.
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
    // The root of an OCI artifact may be any folder of the repository.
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

/** The Kustomizations of the nearest folder that holds a path. */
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
