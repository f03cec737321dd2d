import type { Manifest } from './manifests';

export type ControllerOptions = {
  name?: string;
  namespace?: string;
  args?: string[];
  replicas?: number;
  /** How long it has had no available pod. */
  unavailable?: string;
  elected?: string;
  renewed?: string;
  leaseName?: string;
  holder?: string;
  tag?: string;
  limits?: { cpu?: string; memory?: string };
};

export function controllerManifests(
  controller: string,
  options: ControllerOptions,
  ago: (age: string) => string,
): [Manifest, Manifest] {
  const { name = controller, namespace = 'flux-system', replicas = 1, unavailable } = options;
  const container = {
    name: 'manager',
    image: `ghcr.io/fluxcd/${controller}:${options.tag}`,
    resources: { limits: options.limits ?? { cpu: '1', memory: '1Gi' } },
    args: ['--enable-leader-election', ...(options.args ?? [])],
  };
  const ready = unavailable ? 0 : replicas;
  const available = {
    type: 'Available',
    status: unavailable ? 'False' : 'True',
    reason: 'MinimumReplicas',
    message: '',
    lastTransitionTime: ago(unavailable ?? '30d'),
  };
  const micro = (age: string) => ago(age).replace('Z', '.000000Z');
  const labels = { app: name };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name, namespace },
      spec: {
        replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [container] } },
      },
      status: {
        replicas,
        readyReplicas: ready,
        availableReplicas: ready,
        conditions: [available],
      },
    },
    {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: options.leaseName ?? `${controller}-leader-election`, namespace },
      spec: {
        holderIdentity: `${options.holder ?? `${name}-0`}_0a1b2c`,
        leaseDurationSeconds: 35,
        acquireTime: micro(options.elected ?? '30d'),
        renewTime: micro(options.renewed ?? '0'),
      },
    },
  ];
}
