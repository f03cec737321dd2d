// Builds parts of workloads, including Flux's controllers, for the demo and the tests.
import type { Fields } from '@/lib/model/parse/fields';
import { buildCondition } from './flux-builders';

export type ControllerSettings = {
  tag?: string;
  args?: string[];
  limits?: { cpu?: string; memory?: string };
};

export function podTemplate(app: string, spec: Fields): Fields {
  return { metadata: { labels: { app } }, spec };
}

export function workloadSpec(kind: string, app: string, replicas: number, pod: Fields): Fields {
  if (kind === 'CronJob') {
    const template = { spec: { ...pod, restartPolicy: 'Never' } };
    return { schedule: '0 * * * *', jobTemplate: { spec: { template } } };
  }
  return {
    ...(kind !== 'DaemonSet' && { replicas }),
    selector: { matchLabels: { app } },
    template: podTemplate(app, pod),
  };
}

export function replicaCounts(replicas: number, ready = replicas): Fields {
  return { replicas, readyReplicas: ready, availableReplicas: ready };
}

export function controllerPodSpec(
  controller: string,
  { tag, args = [], limits = { cpu: '1', memory: '1Gi' } }: ControllerSettings,
): Fields {
  const container = {
    name: 'manager',
    image: `ghcr.io/fluxcd/${controller}:${tag}`,
    args: ['--enable-leader-election', ...args],
    resources: { limits },
  };
  return { containers: [container] };
}

export function controllerStatus(replicas: number, isAvailable: boolean, since: string): Fields {
  return {
    ...replicaCounts(replicas, isAvailable ? replicas : 0),
    conditions: [
      buildCondition('Available', isAvailable ? 'True' : 'False', 'MinimumReplicas', '', since),
    ],
  };
}

/** The status of a controller's container. `state` is a start time, or why it is not running. */
export function managerStatus(
  state: { startedAt: string } | { reason: string },
  restartCount: number,
  terminated?: Fields,
): Fields {
  const ready = 'startedAt' in state;
  return {
    name: 'manager',
    ready,
    restartCount,
    state: ready ? { running: state } : { waiting: state },
    lastState: { terminated },
  };
}

/** A controller holds its Lease under its pod's name and a random suffix. */
export function leaseSpec(pod: string, suffix: string, acquireTime: string): Fields {
  return { holderIdentity: `${pod}_${suffix}`, leaseDurationSeconds: 35, acquireTime };
}
