// Which references to other namespaces Flux follows. One that it denies links to nothing.
import { controllerOf, controllersNamed } from './controllers';
import { canonicalImage } from './hosts';
import type { Ref } from './identity';
import { FLUX_KINDS } from './kinds';
import type { App, FluxObject, ImagePolicy, ImageRepository } from './objects';
import type { Snapshot } from './snapshot';
import { failureOf, hasUnobservedSpec } from './status';

/** Kubernetes gives every namespace this label. Its other labels are not read. */
export const NAMESPACE_LABEL = 'kubernetes.io/metadata.name';

function blocksCrossNamespaceRefs(snapshot: Snapshot, object: FluxObject): boolean {
  const own = controllerOf(snapshot, object);
  // An object that no shard watches is still bound by `--no-cross-namespace-refs`, so check every shard.
  const controllers = own ? [own] : controllersNamed(snapshot, FLUX_KINDS[object.kind].controller);
  return controllers.some(({ flags }) => flags.noCrossNamespaceRefs);
}

/** Whether an object's controller lets it refer to another. */
export function mayReferTo(snapshot: Snapshot, object: FluxObject, target: Ref): boolean {
  if (target.namespace === object.namespace) return true;
  return !object.isDenied && !blocksCrossNamespaceRefs(snapshot, object);
}

/** Whether the policy's status shows that Flux has let it read the repository. */
function statusShowsAccess(policy: ImagePolicy, repository: ImageRepository): boolean {
  const { selected, generation } = policy;
  // Its status may be from before it named this repository.
  if (policy.suspended || hasUnobservedSpec(policy)) return false;
  if (selected && canonicalImage(selected.name) === canonicalImage(repository.image)) return true;
  const failure = failureOf(policy);
  // Flux looks for the repository before it checks access, so "not found" proves nothing.
  return failure?.observedGeneration === generation && !/not (found|exist)/.test(failure.message);
}

/** Whether a repository's `accessFrom` admits a policy's namespace. */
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

/** Whether a policy's access depends on its namespace's labels, and Flux has not refused it. */
export function mayBeAdmitted(repository: ImageRepository, policy: App): boolean {
  const usesLabels = repository.sharedWith.some(({ matchLabels }) =>
    Object.keys(matchLabels).some((key) => key !== NAMESPACE_LABEL),
  );
  return usesLabels && !policy.isDenied;
}
