import {
  controllerPodSpec,
  controllerStatus,
  leaseSpec,
  workloadSpec,
  type ControllerSettings,
} from '@/lib/demo/workload-builders';
import type { Manifest } from './manifests';

export type ControllerOptions = ControllerSettings & {
  name?: string;
  namespace?: string;
  replicas?: number;
  /** How long the controller has had no available pod. */
  unavailable?: string;
  elected?: string;
  renewed?: string;
  leaseName?: string;
  holder?: string;
};

export function controllerManifests(
  controller: string,
  options: ControllerOptions,
  ago: (age: string) => string,
): [Manifest, Manifest] {
  const { name = controller, namespace = 'flux-system', replicas = 1, unavailable } = options;
  const micro = (age: string) => ago(age).replace('Z', '.000000Z');
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name, namespace },
      spec: workloadSpec('Deployment', name, replicas, controllerPodSpec(controller, options)),
      status: controllerStatus(replicas, !unavailable, ago(unavailable ?? '30d')),
    },
    {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: options.leaseName ?? `${controller}-leader-election`, namespace },
      spec: {
        ...leaseSpec(options.holder ?? `${name}-0`, '0a1b2c', micro(options.elected ?? '30d')),
        renewTime: micro(options.renewed ?? '0'),
      },
    },
  ];
}
