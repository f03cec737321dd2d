// Flux's own Deployments, pods and Leases.
import type { Condition, ObjectIdentity, Ref } from './identity';
import type { ControllerName } from './kinds';
import type { Selector } from './selector';

export type ControllerFlags = {
  concurrent: number;
  minRetryDelay: number;
  maxRetryDelay: number;
  allNamespaces: boolean;
  /** The shard's `--watch-label-selector`, as typed. */
  shard: string | null;
  leaderElection: boolean;
  noCrossNamespaceRefs: boolean;
};

/** The container that runs a controller. */
export type ManagerContainer = {
  controller: ControllerName;
  container: string;
  version: string | null;
  /** In cores and bytes. */
  limits: { cpu: number | null; memory: number | null };
  /** Serves pprof too. Null when metrics are turned off. */
  metricsPort: number | null;
};

/** The Deployment of a Flux controller. Any other is a `Workload`. */
export type Controller = ObjectIdentity &
  ManagerContainer & {
    kind: 'Deployment';
    flags: ControllerFlags;
    /** The one namespace it watches, if it does not watch them all. */
    watchNamespace: string | null;
    shardSelector: Selector;
    leaseName: string;
    podLabels: Record<string, string>;
    /** All of the pod template's labels. `podLabels` are only those in the selector. */
    templateLabels: Record<string, string>;
    owner: Ref | null;
    containerIndex: number;
    namedPorts: Record<string, number>;
    /** Where a notification-controller takes webhooks, and events from other controllers. */
    listens: { receiver: number; events: number };
    replicas: number;
    availableReplicas: number;
    available: Condition | null;
    /** What the Deployment says is wrong with its pods. */
    failureMessage: string | null;
  };

export type Termination = {
  reason: string;
  exitCode: number | null;
  message: string;
  startedAt: number | null;
  at: number | null;
};

/** The pod of a Flux controller. Other pods are not kept. */
export type Pod = ObjectIdentity &
  ManagerContainer & {
    kind: 'Pod';
    labels: Record<string, string>;
    address: string | null;
    /** Where a source-controller serves artifacts. */
    artifactPort: number | null;
    deleting: boolean;
    ready: boolean;
    /** Null while the container is not running. */
    running: { since: number | null } | null;
    /** Why the container is not running, such as CrashLoopBackOff. */
    waiting: string | null;
    restarts: number;
    lastTermination: Termination | null;
    eviction: { message: string; at: number | null } | null;
  };

export type Lease = ObjectIdentity & {
  kind: 'Lease';
  holder: string | null;
  acquiredAt: number | null;
  renewedAt: number | null;
  duration: number;
  /** How far its holder's clock is behind the API server's. Zero until renewals have shown it. */
  clockLag: number;
};
