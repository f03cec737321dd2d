// Builds the objects that carry a webhook from its sender to a Receiver in a default Flux installation.
import type { Build, Manifest } from './manifests';

const PODS = { app: 'notification-controller' };

function inFlux(apiVersion: string, kind: string, name: string, spec: Manifest['spec']): Manifest {
  return { apiVersion, kind, metadata: { name, namespace: 'flux-system' }, spec };
}

export function service(name = 'webhook-receiver', port: object = {}, type = 'ClusterIP') {
  const ports = [{ name: 'http', port: 80, targetPort: 'http-webhook', ...port }];
  return inFlux('v1', 'Service', name, { type, selector: PODS, ports });
}

export function ingress({
  path = '/hook/',
  pathType = 'Prefix',
  to = 'webhook-receiver',
  port = 80,
} = {}) {
  const paths = [{ path, pathType, backend: { service: { name: to, port: { number: port } } } }];
  return inFlux('networking.k8s.io/v1', 'Ingress', 'webhooks', {
    rules: [{ host: 'flux.example.com', http: { paths } }],
  });
}

export function httpRoute(accepted: 'True' | 'False'): Manifest {
  const rules = [
    {
      matches: [{ path: { type: 'PathPrefix', value: '/hook/' } }],
      backendRefs: [{ name: 'webhook-receiver', port: 80 }],
    },
  ];
  const conditions = [
    { type: 'Accepted', status: accepted, reason: 'NoMatchingParent', message: '' },
  ];
  return {
    ...inFlux('gateway.networking.k8s.io/v1', 'HTTPRoute', 'webhooks', { rules }),
    status: { parents: [{ conditions }] },
  };
}

export function networkPolicy(name: string, rule: object) {
  return inFlux('networking.k8s.io/v1', 'NetworkPolicy', name, {
    podSelector: {},
    policyTypes: ['Ingress'],
    ingress: [rule],
  });
}

/** Returns `target` as it looks after notification-controller has triggered it for a webhook. */
export function delivered(b: Build, target: Manifest, age = '3h'): Manifest {
  const token = `${b.ago(age).replace('T', ' ').replace('Z', '.5')} +0000 UTC m=+12.3`;
  return {
    ...target,
    metadata: { ...target.metadata, annotations: { 'reconcile.fluxcd.io/requestedAt': token } },
    status: { ...target.status, lastHandledReconcileAt: token },
  };
}

/** Builds all the objects that webhooks need, except for the route and the Receiver. */
export function unrouted(b: Build, { tag = 'v1.9.3', args = [] as string[] } = {}) {
  return [
    ...b.flux(),
    ...b.controller('notification-controller', { tag, args }),
    service(),
    service('notification-controller', { targetPort: 'http' }),
    delivered(b, b.repository()),
  ];
}

export function routed(b: Build, options?: Parameters<typeof unrouted>[1]) {
  return [...unrouted(b, options), ingress()];
}
