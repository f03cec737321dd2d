// Which Flux objects lie between a new tag and its deployment, and which apps depend on each.
import { pathsOverlap } from './folders';
import { groupBy } from './group-by';
import { candidatesOf, gitSourceOf, policiesFedBy, policiesOf, targetsOf } from './links';
import { keyOf, type Automation, type FluxObject, type ImagePolicy } from './model';
import { all, cached, find, type Snapshot } from './snapshot';

const writersByUrl = cached((snapshot: Snapshot) =>
  groupBy(
    all(snapshot, 'ImageUpdateAutomation'),
    (automation) => gitSourceOf(snapshot, automation)?.location,
  ),
);

/** The automations whose commits pass through a delivery object. */
export function writersTo(snapshot: Snapshot, object: FluxObject): Automation[] {
  if (object.kind === 'GitRepository') {
    const writers = writersByUrl(snapshot).get(object.location) ?? [];
    return writers.filter((automation) => {
      if (keyOf(automation.source) === keyOf(object)) return true;
      const checkout = automation.checkoutBranch ?? gitSourceOf(snapshot, automation)?.branch;
      return object.branch !== null && [checkout, automation.pushBranch].includes(object.branch);
    });
  }
  if (object.kind === 'Kustomization') {
    const source = object.gitSource && find(snapshot, 'GitRepository', object.gitSource);
    const writers = source ? writersTo(snapshot, source) : [];
    return writers.filter((automation) => pathsOverlap(automation.folder, object.folder));
  }
  const owner = object.owner && find(snapshot, 'Kustomization', object.owner);
  return owner ? writersTo(snapshot, owner) : [];
}

export function isOnChain(snapshot: Snapshot, object: FluxObject): boolean {
  switch (object.kind) {
    case 'ImageUpdateAutomation':
    case 'ImageRepository':
    case 'ImagePolicy':
      return true;
    case 'Receiver':
      return targetsOf(snapshot, object).some((target) => isOnChain(snapshot, target));
    default:
      return writersTo(snapshot, object).length > 0;
  }
}

/** The apps, which is to say the policies, whose updates depend on an object. */
export function appsBehind(snapshot: Snapshot, object: FluxObject): ImagePolicy[] {
  const through = (objects: FluxObject[]): ImagePolicy[] => [
    ...new Set(objects.flatMap((next) => appsBehind(snapshot, next))),
  ];
  switch (object.kind) {
    case 'ImagePolicy':
      return [object];
    case 'ImageRepository':
      return policiesFedBy(snapshot, object);
    case 'ImageUpdateAutomation':
      return policiesOf(snapshot, object);
    case 'Receiver':
      return through(targetsOf(snapshot, object));
    default:
      return through(writersTo(snapshot, object));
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
