// Types for the network objects that a webhook passes through on its way to notification-controller.
import type { ObjectIdentity, Ref } from './identity';
import type { Selector } from './selector';

/** A number, or the name of a port. */
export type Port = number | string;

export type Service = ObjectIdentity & {
  kind: 'Service';
  type: string;
  selector: Record<string, string>;
  ports: { name: string; port: number; target: Port }[];
};

/** One path rule of an Ingress or HTTPRoute, and the Service port that it forwards to. */
export type RouteRule = {
  host: string;
  match: 'prefix' | 'exact' | 'pattern';
  /** Redacted, since it may be a Receiver's secret path. */
  path: string;
  /** A hash of the path before redaction, for comparison with a Receiver's `pathFingerprint`. */
  fingerprint: string;
  isRewritten: boolean;
  service: Ref;
  port: Port | null;
};

type RouteFields = ObjectIdentity & {
  rules: RouteRule[];
  /** Why the route is refused, if every parent Gateway refuses it. */
  rejection: string | null;
};
export type Ingress = RouteFields & { kind: 'Ingress' };
export type HttpRoute = RouteFields & { kind: 'HTTPRoute' };

export type NetworkPolicy = ObjectIdentity & {
  kind: 'NetworkPolicy';
  podSelector: Selector;
  /** Null when the policy does not restrict ingress. An empty `ports` allows every port. */
  ingress:
    | {
        admitsOtherNamespaces: boolean;
        ports: { port: Port | null; endPort: number | null; protocol: string }[];
      }[]
    | null;
};
