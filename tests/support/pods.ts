// Builds controller pods, with the status that a kubelet would report.
import { managerStatus } from '@/lib/demo/workload-builders';
import type { Build, Manifest } from './manifests';

export const NODE = 'lab-node';

export type PodOptions = {
  name?: string;
  /** How long the container has been running. */
  started?: string;
  waiting?: string;
  restarts?: number;
  ended?: { reason: string; exitCode: number; ago: string; startedAgo?: string };
  evicted?: string;
};

/**
 * Builds a pod of the Deployment. By default it is the leader, which is the pod named in the controller's
 * Lease.
 */
export function podOf({ ago }: Build, deployment: Manifest, options: PodOptions = {}): Manifest {
  const {
    name = `${deployment.metadata.name}-0`,
    started = '30d',
    waiting,
    restarts = 0,
    ended,
    evicted,
  } = options;
  const template = deployment.spec!.template as {
    metadata: object;
    spec: { containers: { image: string }[] };
  };
  const terminated = ended && {
    reason: ended.reason,
    exitCode: ended.exitCode,
    finishedAt: ago(ended.ago),
    startedAt: ago(ended.startedAgo ?? ended.ago),
  };
  const state = waiting ? { reason: waiting } : { startedAt: ago(started) };
  const container = {
    ...managerStatus(state, restarts, terminated),
    image: template.spec.containers[0]!.image,
    imageID: '',
  };
  const status = evicted
    ? {
        phase: 'Failed',
        reason: 'Evicted',
        message: 'The node was low on resource: memory.',
        conditions: [
          { type: 'DisruptionTarget', status: 'True', lastTransitionTime: ago(evicted) },
        ],
      }
    : { phase: 'Running', podIP: '127.0.0.1', containerStatuses: [container] };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...template.metadata, name, namespace: deployment.metadata.namespace },
    spec: { ...template.spec, nodeName: NODE },
    status,
  };
}

/** Builds a controller's Deployment, its Lease and its leader pod. */
export function running(
  b: Build,
  controller: string,
  options: Parameters<Build['controller']>[1] & { pod?: PodOptions } = {},
) {
  const [deployment, lease] = b.controller(controller, options);
  return [deployment, lease, podOf(b, deployment, options.pod)] as [Manifest, Manifest, Manifest];
}
