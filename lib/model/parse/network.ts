import type {
  HttpRoute,
  Ingress,
  NetworkPolicy,
  Port,
  RouteRule,
  Service,
} from '@/lib/model/network-objects';
import { redact } from '@/lib/text/redact';
import { parseCondition, identity, reference, selectorOf, type Manifest } from './common';
import { fields, integer, list, text, textMap, type Fields } from './fields';
import { fingerprintOf } from './receiver';

const MATCHES: Record<string, RouteRule['match']> = {
  Prefix: 'prefix',
  PathPrefix: 'prefix',
  Exact: 'exact',
};
/** Annotations with which the various ingress controllers rewrite a path. */
const REWRITING = /rewrite|use-regex|middlewares|strip-path|backend-path-prefix|snippet/;

function portOf(value: unknown): Port | null {
  return integer(value) ?? (text(value) || null);
}

function pathOf(type: string, path: string): Pick<RouteRule, 'match' | 'path' | 'fingerprint'> {
  const match = Object.hasOwn(MATCHES, type) ? MATCHES[type] : undefined;
  // Prefix matching ignores a trailing slash.
  return {
    match: match ?? 'pattern',
    path: redact(path),
    fingerprint: fingerprintOf(match === 'exact' ? path : path.replace(/\/$/, '')),
  };
}

export function parseService(manifest: Manifest): Service {
  const { type, selector, ports } = manifest.spec;
  return {
    kind: 'Service',
    ...identity(manifest),
    type: text(type) || 'ClusterIP',
    selector: textMap(selector),
    ports: list(ports)
      .map(fields)
      .map(({ name, port, targetPort }) => ({
        name: text(name),
        port: integer(port) ?? 0,
        target: portOf(targetPort) ?? integer(port) ?? 0,
      })),
  };
}

export function parseIngress(manifest: Manifest): Ingress {
  const { metadata, spec } = manifest;
  const own = identity(manifest);
  const isRewritten = Object.keys(fields(metadata.annotations)).some((name) =>
    REWRITING.test(name),
  );
  const ruleOf = (host: unknown, { backend, path, pathType }: Fields): RouteRule => {
    const { name, port } = fields(fields(backend).service);
    return {
      ...pathOf(text(pathType), text(path) || '/'),
      host: text(host),
      isRewritten,
      service: { namespace: own.namespace, name: text(name) },
      port: portOf(fields(port).number ?? fields(port).name),
    };
  };
  const rules = list(spec.rules)
    .map(fields)
    .flatMap(({ host, http }) =>
      list(fields(http).paths).map((path) => ruleOf(host, fields(path))),
    );
  const fallback = spec.defaultBackend
    ? [ruleOf('', { backend: spec.defaultBackend, pathType: 'Prefix' })]
    : [];
  return { ...own, kind: 'Ingress', rules: [...rules, ...fallback], rejection: null };
}

function rejectionOf({ parents }: Fields): string | null {
  const refusals = list(parents).map((parent) =>
    ['Accepted', 'ResolvedRefs']
      .map((type) => parseCondition(fields(parent), type))
      .find((each) => each?.status === 'False'),
  );
  const [first] = refusals;
  return first && refusals.every(Boolean) ? `${first.reason}: ${first.message}` : null;
}

export function parseHttpRoute(manifest: Manifest): HttpRoute {
  const { spec, status } = manifest;
  const own = identity(manifest);
  const rules = list(spec.rules)
    .map(fields)
    .flatMap(({ matches, filters, backendRefs }) => {
      const paths = (list(matches).length > 0 ? list(matches) : [{}]).map((match) =>
        fields(fields(match).path),
      );
      const backends = list(backendRefs)
        .map(fields)
        .filter(({ kind }) => (kind ?? 'Service') === 'Service');
      return backends.flatMap((backend) =>
        paths.map(({ type, value }): RouteRule => ({
          ...pathOf(text(type) || 'PathPrefix', text(value) || '/'),
          host: text(list(spec.hostnames)[0]),
          isRewritten: [...list(filters), ...list(backend.filters)].some((filter) =>
            ['URLRewrite', 'ExtensionRef'].includes(text(fields(filter).type)),
          ),
          service: reference(backend, own.namespace),
          port: portOf(backend.port),
        })),
      );
    });
  return { ...own, kind: 'HTTPRoute', rules, rejection: rejectionOf(status) };
}

export function parseNetworkPolicy(manifest: Manifest): NetworkPolicy {
  const { podSelector, policyTypes, ingress } = manifest.spec;
  const isRestrictive = list(policyTypes).length === 0 || list(policyTypes).includes('Ingress');
  const rules = list(ingress)
    .map(fields)
    .map(({ from, ports }) => ({
      admitsOtherNamespaces:
        list(from).length === 0 ||
        list(from)
          .map(fields)
          .some((peer) => peer.namespaceSelector ?? peer.ipBlock),
      ports: list(ports)
        .map(fields)
        .map(({ port, endPort, protocol }) => ({
          port: portOf(port),
          endPort: integer(endPort),
          protocol: text(protocol) || 'TCP',
        })),
    }));
  return {
    kind: 'NetworkPolicy',
    ...identity(manifest),
    podSelector: selectorOf(podSelector) ?? [],
    ingress: isRestrictive ? rules : null,
  };
}
