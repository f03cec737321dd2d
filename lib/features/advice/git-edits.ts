// Adds to each suggested edit the Kustomization or ResourceSet that applies the object, which helps the user
// find the manifest in Git.
import type { FieldEdit } from '@/lib/model/field-edits';
import type { Subject } from '@/lib/model/finding';
import { keyOf } from '@/lib/model/objects';
import { deploymentOf, subjectIn, type Snapshot } from '@/lib/model/snapshot';

/** The Kustomization or ResourceSet that applies an object to the cluster. */
export type AppliedBy = { kind: 'Kustomization' | 'ResourceSet'; name: string };

export type GitEdit = FieldEdit & {
  applier: AppliedBy | null;
  /** True if the object is the Deployment of one of Flux's own controllers. */
  isController?: boolean;
};

export function findApplier(snapshot: Snapshot, subject: Subject): AppliedBy | null {
  const object = subjectIn(snapshot, subject);
  if (object && 'resourceSet' in object && object.resourceSet)
    return { kind: 'ResourceSet', name: keyOf(object.resourceSet) };
  return object?.owner ? { kind: 'Kustomization', name: keyOf(object.owner) } : null;
}

export function locateEdits(snapshot: Snapshot, edits: readonly FieldEdit[]): GitEdit[] {
  return edits.map((edit) => ({
    ...edit,
    applier: findApplier(snapshot, edit.object),
    isController: edit.object.kind === 'Deployment' && deploymentOf(snapshot, edit.object) !== null,
  }));
}
