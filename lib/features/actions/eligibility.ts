import { acceptsActions } from '@/lib/model/controllers';
import { FLUX_KINDS } from '@/lib/model/kinds';
import type { FluxObject } from '@/lib/model/objects';
import type { ActionName } from '@/lib/store/audit-store';

export const ACTIONABLE_KINDS = [
  'ImageUpdateAutomation',
  'ImageRepository',
  'ImagePolicy',
  'GitRepository',
  'Receiver',
  'ResourceSetInputProvider',
] as const;

/** Tagtrail only reconciles these, so that a new tag need not wait for their interval. */
export const APPLIER_KINDS = [
  'Kustomization',
  'HelmRelease',
  'OCIRepository',
  'ArtifactGenerator',
  'ResourceSet',
] as const;

export const READ_ONLY = 'Tagtrail was started with --read-only.';

/** Why an action cannot be taken, or null if it can. `subject` is what the message calls the object. */
export function refusalOf(
  readOnly: boolean,
  object: FluxObject,
  action: ActionName,
  subject = 'It',
): string | null {
  if (readOnly) return READ_ONLY;
  if (action !== 'reconcile' && APPLIER_KINDS.some((kind) => kind === object.kind))
    return `Tagtrail only reconciles ${FLUX_KINDS[object.kind].nouns}. Use the command line for this.`;
  if (object.kind === 'ImagePolicy' && !acceptsActions(object))
    return 'Policies take no actions before Flux 2.7.';
  if (object.deleting) return `${subject} is being deleted.`;
  if (action === 'resume') return object.suspended ? null : `${subject} is not suspended.`;
  // An object that only a freeze holds can be given a suspension of its own, which may outlast the freeze.
  if (action === 'suspend') return object.suspension ? `${subject} is already suspended.` : null;
  return object.suspended ? `${subject} is suspended; resume it first.` : null;
}
