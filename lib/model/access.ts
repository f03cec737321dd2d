// Decides which cross-namespace references Flux allows. Tagtrail does not link two objects if Flux denies the
// reference between them.
import { controllerOf, controllersNamed } from './controllers';
import { canonicalImage } from './hosts';
import type { Ref } from './identity';
import { FLUX_KINDS } from './kinds';
import type { App, FluxObject, ImagePolicy, ImageRepository } from './objects';
import type { Snapshot } from './snapshot';
import { failureOf, hasUnobservedSpec } from './status';

/**
 * Kubernetes sets this label to the namespace's name. It is the only namespace label that the access checks
 * in this file can evaluate.
 */
export const NAMESPACE_LABEL = 'kubernetes.io/metadata.name';

function blocksCrossNamespaceRefs(snapshot: Snapshot, object: FluxObject): boolean {
  const own = controllerOf(snapshot, object);
  // If no controller shard watches the object, check the flags of every shard. Otherwise an object could
  // avoid `--no-cross-namespace-refs` by changing its labels.
  const controllers = own ? [own] : controllersNamed(snapshot, FLUX_KINDS[object.kind].controller);
  return controllers.some(({ flags }) => flags.noCrossNamespaceRefs);
}

/** Returns whether Flux allows `object` to reference `target`, which may be in another namespace. */
export function mayReferTo(snapshot: Snapshot, object: FluxObject, target: Ref): boolean {
  if (target.namespace === object.namespace) return true;
  return !object.isDenied && !blocksCrossNamespaceRefs(snapshot, object);
}

/** Whether the policy's status shows that Flux has let it read the repository. */
function statusShowsAccess(policy: ImagePolicy, repository: ImageRepository): boolean {
  const { selected, generation } = policy;
  // The status of a suspended or newly edited policy may date from before it referenced this repository.
  if (policy.suspended || hasUnobservedSpec(policy)) return false;
  if (selected && canonicalImage(selected.name) === canonicalImage(repository.image)) return true;
  const failure = failureOf(policy);
  // Any other failure shows that access was granted. "Not found" does not, because Flux looks up the
  // repository before it checks access.
  return failure?.observedGeneration === generation && !/not (found|exist)/.test(failure.message);
}

/** Returns whether an ImageRepository's `spec.accessFrom` allows a policy's namespace to use it. */
export function admitsPolicy(repository: ImageRepository, policy: ImagePolicy): boolean {
  if (repository.namespace === policy.namespace) return true;
  return repository.sharedWith.some(({ matchLabels }) => {
    const { [NAMESPACE_LABEL]: name = policy.namespace, ...unknown } = matchLabels;
    return (
      name === policy.namespace &&
      (Object.keys(unknown).length === 0 || statusShowsAccess(policy, repository))
    );
  });
}

/**
 * Returns true if the policy might have access: `spec.accessFrom` selects namespaces by labels that are not
 * evaluated here, and Flux has not denied the policy.
 */
export function mayBeAdmitted(repository: ImageRepository, policy: App): boolean {
  const usesLabels = repository.sharedWith.some(({ matchLabels }) =>
    Object.keys(matchLabels).some((key) => key !== NAMESPACE_LABEL),
  );
  return usesLabels && !policy.isDenied;
}
