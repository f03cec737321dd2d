// Finds the pods of a Flux controller, and works out which of them is the leader.
import { latest } from '@/lib/text/time';
import type { Controller, Pod } from './controller-objects';
import { leaseOf } from './controllers';
import { all, type Snapshot } from './snapshot';

/**
 * The controller's leading pod. `pod` is null if only the Lease could be read. `since` is when the process
 * became the leader.
 */
export type Leader = { name: string; pod: Pod | null; since: number | null };

export function podsOf(snapshot: Snapshot, controller: Controller): Pod[] {
  const labels = Object.entries(controller.podLabels);
  const owned = all(snapshot, 'Pod').filter(
    (pod) =>
      pod.namespace === controller.namespace &&
      pod.controller === controller.controller &&
      labels.every(([key, value]) => pod.labels[key] === value),
  );
  // The main Deployment's selector can also match the pods of a shard, so check the pod's name too.
  return owned.filter(
    (pod) => (controllerOfPodName(snapshot, pod.name, pod.namespace) ?? controller) === controller,
  );
}

/**
 * Finds a pod's controller from the pod's name, which also works for deleted pods. The longest match wins,
 * because a shard's name starts with the main Deployment's name.
 */
export function controllerOfPodName(
  snapshot: Snapshot,
  pod: string,
  namespace: string | null,
): Controller | null {
  const candidates = all(snapshot, 'Deployment').filter(
    (each) => (namespace ?? each.namespace) === each.namespace && pod.startsWith(podPrefixOf(each)),
  );
  return candidates.sort((a, b) => b.name.length - a.name.length)[0] ?? null;
}

/**
 * Returns the prefix of a controller's pod names. Kubernetes truncates it to 58 characters to leave room for
 * the random suffix.
 */
export function podPrefixOf({ name }: Controller): string {
  return `${name}-`.slice(0, 58);
}

export function leaderOf(snapshot: Snapshot, controller: Controller): Leader | null {
  const lease = leaseOf(snapshot, controller);
  const [holder] = lease?.holder?.split('_') ?? [];
  const pods = podsOf(snapshot, controller);
  const lead = (pod: Pod): Leader => ({
    name: pod.name,
    pod,
    since: latest([holder ? lease?.acquiredAt : null, pod.running?.since]),
  });
  const named = pods.find(({ name }) => name === holder);
  if (named) return lead(named);
  if (pods.length === 0 && holder?.startsWith(podPrefixOf(controller))) {
    return { name: holder, pod: null, since: lease?.acquiredAt ?? null };
  }
  // The Lease names none of the pods: leader election is off, the holder was deleted, or the holder uses its
  // node's name (with `hostNetwork`). If exactly one pod is running, treat it as the leader.
  const [only, second] = pods.filter(({ running, deleting }) => running && !deleting);
  return only && !second ? lead(only) : null;
}

/**
 * Prefers the leading pod's limits to the Deployment's, because a LimitRange or an autoscaler can change
 * them.
 */
export function limitsOf(snapshot: Snapshot, controller: Controller): Controller['limits'] {
  return (leaderOf(snapshot, controller)?.pod ?? controller).limits;
}
