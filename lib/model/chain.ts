// Which Flux objects lie between a new tag and its deployment, and which apps depend on each.
import { cached } from '@/lib/model/tracking/cached';
import { dependentsOf } from './dependencies';
import { pathsOverlap } from './folders';
import { groupBy } from './group-by';
import {
  automationsOn,
  branchesOf,
  candidatesOf,
  gitSourceOf,
  policiesFedBy,
  policiesOf,
  providersOf,
  targetsOf,
} from './links';
import {
  isApp,
  isImageObject,
  type App,
  type Automation,
  type FluxObject,
  type InputProvider,
} from './objects';
import { all, find, type Snapshot } from './snapshot';
import { automationsAt, supplyOf } from './supply';

/** Automations, by the branches that they check out or push to. A thousand GitRepositories may follow one branch. */
const writersByBranch = cached((snapshot: Snapshot) => {
  const uses = all(snapshot, 'ImageUpdateAutomation').flatMap((automation) => {
    const location = gitSourceOf(snapshot, automation)?.location;
    const branches = location ? new Set(Object.values(branchesOf(snapshot, automation))) : [];
    return [...branches].flatMap((branch) =>
      branch ? [{ automation, key: `${location} ${branch}` }] : [],
    );
  });
  const groups = [...groupBy(uses, ({ key }) => key)];
  return new Map(groups.map(([key, group]) => [key, new Set(group.map((use) => use.automation))]));
});

const listOfWriters = cached((writers: Set<Automation>) => [...writers]);

const suppliedBy = cached((snapshot: Snapshot) =>
  groupBy(
    all(snapshot, 'Kustomization').flatMap((kustomization) =>
      supplyOf(snapshot, kustomization).via.map((link) => ({ link, kustomization })),
    ),
    ({ link }): FluxObject => link,
  ),
);

/** The automations whose commits pass through a delivery object, or wait for it. */
export function writersTo(snapshot: Snapshot, object: FluxObject): Automation[] {
  const appliers = new Set([object]);
  for (const each of appliers) {
    const next =
      'dependsOn' in each
        ? dependentsOf(snapshot, each)
        : (suppliedBy(snapshot).get(each) ?? []).map(({ kustomization }) => kustomization);
    for (const waiting of next) appliers.add(waiting);
  }
  return appliers.size === 1
    ? ownWriters(snapshot, object)
    : [...new Set([...appliers].flatMap((each) => ownWriters(snapshot, each)))];
}

function ownWriters(snapshot: Snapshot, object: FluxObject): Automation[] {
  if (object.kind === 'GitRepository') {
    const onBranch = writersByBranch(snapshot).get(`${object.location} ${object.branch}`);
    const own = automationsOn(snapshot, object).filter((each) => !onBranch?.has(each));
    const others = onBranch ? listOfWriters(onBranch) : [];
    return own.length > 0 ? [...own, ...others] : others;
  }
  if (object.kind === 'Kustomization') {
    const { source, location, folders } = supplyOf(snapshot, object);
    // An OCI artifact does not say which folder it was made from.
    if (!source) return location ? automationsAt(snapshot, location) : [];
    return ownWriters(snapshot, source).filter((automation) =>
      folders.some((folder) => pathsOverlap(automation.folder, folder)),
    );
  }
  const owner =
    object.kind === 'HelmRelease' && object.owner && find(snapshot, 'Kustomization', object.owner);
  return owner ? ownWriters(snapshot, owner) : [];
}

/** The input providers whose tags a ResourceSet, or something that it makes, deploys. */
function providersBehind(snapshot: Snapshot, object: FluxObject): InputProvider[] {
  const set =
    object.kind === 'ResourceSet'
      ? object
      : object.resourceSet && find(snapshot, 'ResourceSet', object.resourceSet);
  return set ? providersOf(snapshot, set) : [];
}

export function isOnChain(snapshot: Snapshot, object: FluxObject): boolean {
  if (isImageObject(object)) return true;
  if (object.kind === 'Receiver')
    return targetsOf(snapshot, object).some((target) => isOnChain(snapshot, target));
  return writersTo(snapshot, object).length > 0 || providersBehind(snapshot, object).length > 0;
}

/** The apps whose updates depend on an object. */
export function appsBehind(snapshot: Snapshot, object: FluxObject): App[] {
  const through = (objects: FluxObject[]): App[] => [
    ...new Set(objects.flatMap((next) => appsBehind(snapshot, next))),
  ];
  if (isApp(object)) return [object];
  switch (object.kind) {
    case 'ImageRepository':
      return policiesFedBy(snapshot, object);
    case 'ImageUpdateAutomation':
      return policiesOf(snapshot, object);
    case 'Receiver':
      return through(targetsOf(snapshot, object));
    default:
      return through([...writersTo(snapshot, object), ...providersBehind(snapshot, object)]);
  }
}

/** The automations on whose path an object lies. */
export function automationsNear(snapshot: Snapshot, object: FluxObject): Automation[] {
  const through = (objects: FluxObject[]): Automation[] => [
    ...new Set(objects.flatMap((next) => automationsNear(snapshot, next))),
  ];
  switch (object.kind) {
    case 'ImageUpdateAutomation':
      return [object];
    case 'ImagePolicy':
      return candidatesOf(snapshot, object);
    case 'ImageRepository':
      return through(policiesFedBy(snapshot, object));
    case 'Receiver':
      return through(targetsOf(snapshot, object));
    default:
      return writersTo(snapshot, object);
  }
}
