// Detects that an object's manifest in Git sets its suspend field. In that case, the next apply will undo any
// suspend or resume that is made directly in the cluster.
import type { ApplyingController } from '@/lib/model/holds';
import { fluxInfoOn } from '@/lib/model/kinds';
import { keyOf, type FluxObject } from '@/lib/model/objects';
import { find, type Snapshot } from '@/lib/model/snapshot';

export type GitDeclaration = {
  suspended: boolean;
  /** The line in the manifest, such as `spec.suspend: false`. */
  setting: string;
  /** What applies the manifest, such as `Kustomization flux-system/apps`. */
  appliedBy: string;
};

/** Whether the object's manifest has been applied after `time`, or a newer commit of it is about to be. */
function wasAppliedAfter(snapshot: Snapshot, object: FluxObject, time: number): boolean {
  const applier = object.resourceSet
    ? find(snapshot, 'ResourceSet', object.resourceSet)
    : object.owner && find(snapshot, 'Kustomization', object.owner);
  if (!applier) return false;
  const { ready, timeout } = applier;
  // Add the timeout, because an apply that finished shortly after `time` may have started before `time`.
  if (ready?.status === 'True' && (ready.changedAt ?? 0) > time + timeout) return true;
  const source =
    applier.kind === 'Kustomization' && applier.source.kind === 'GitRepository'
      ? find(snapshot, 'GitRepository', applier.source)
      : null;
  return !applier.suspended && (source?.artifact?.at ?? 0) > time;
}

function describeApplier({ owner, resourceSet }: FluxObject, applier: ApplyingController): string {
  if (applier === 'helm-controller') return 'its Helm release';
  const [kind, ref] =
    applier === 'flux-operator' ? ['ResourceSet', resourceSet] : ['Kustomization', owner];
  return ref ? `${kind} ${keyOf(ref)}` : `its ${kind}`;
}

export function findGitDeclaration(snapshot: Snapshot, object: FluxObject): GitDeclaration | null {
  const { suspendDeclaredBy, suspendTakenFrom: taken } = object;
  // If the value that Tagtrail set is still there after an apply, the manifest no longer sets the field.
  const applier =
    suspendDeclaredBy ??
    (taken && !wasAppliedAfter(snapshot, object, taken.at) ? taken.applier : null);
  if (!applier) return null;
  const suspended = suspendDeclaredBy !== null && object.suspended;
  const { suspendAnnotation } = fluxInfoOn(object.kind);
  const setting = suspendAnnotation
    ? `${suspendAnnotation}: ${suspended ? 'disabled' : 'enabled'}`
    : `spec.suspend: ${suspended}`;
  return { suspended, setting, appliedBy: describeApplier(object, applier) };
}
