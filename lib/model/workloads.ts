import type { Condition, ObjectIdentity, ImageRef, Ref } from './identity';
import type { Kind, WORKLOAD_TABLES } from './kinds';

/** `held`: someone has paused it or limited it on purpose. `idle`: it has no pod to replace. */
export type Rollout = {
  state: 'done' | 'idle' | 'rolling' | 'stuck' | 'held' | 'unknown';
  detail: string;
  /** When its controller last reported on it. */
  at: number | null;
  /** It should have pods, and none is available. */
  isDown?: boolean;
  /** Why no pod can be made, such as a quota. */
  refusal?: Condition;
};

/** What a tag ends up in: a workload, or the HelmRelease or OCIRepository whose version it is. */
export type DeployTarget = ObjectIdentity & {
  kind: (typeof WORKLOAD_TABLES)[number] | 'HelmRelease' | 'OCIRepository';
  /** Its kind in Kubernetes. */
  type: Kind;
  labels: Record<string, string>;
  /** Of every container, init containers too. Names are canonical. */
  images: ImageRef[];
  owner: Ref | null;
  release: Ref | null;
  resourceSet: Ref | null;
  specChangedAt: number | null;
  rollout: Rollout;
  /** The labels of its pods. */
  selector?: Record<string, string>;
  /** The object that makes it, as a Canary makes its primary. */
  controlledBy?: { kind: string; name: string };
  /** An annotation tells Flux not to update it. */
  isIgnoredByFlux?: boolean;
  generation?: number;
  /** For an Argo Rollout: the workload whose pod template it uses, and that one's generation as it last saw it. */
  templateFrom?: { name: string; generation: number | null };
};

type WorkloadOf<Table, Type = Table> = DeployTarget & { kind: Table; type: Type };

export type Workload =
  | WorkloadOf<'AppDeployment', 'Deployment'>
  | WorkloadOf<'StatefulSet'>
  | WorkloadOf<'DaemonSet'>
  | WorkloadOf<'CronJob'>
  | WorkloadOf<'Rollout'>
  | WorkloadOf<'KnativeService'>;

/** Flagger's. Flux updates its target, and a copy named `<target>-primary` serves. */
export type Canary = ObjectIdentity & {
  kind: 'Canary';
  phase: string;
  promoted: Condition | null;
  suspended: boolean;
  /** The last step of its analysis. */
  steppedAt: number | null;
};

export type ReplicaSet = ObjectIdentity & {
  kind: 'ReplicaSet';
  labels: Record<string, string>;
  images: ImageRef[];
  isServing: boolean;
};

export type PodProblem =
  'image-pull' | 'crash' | 'out-of-memory' | 'config' | 'unschedulable' | 'not-ready';

/** A pod of a workload. On a cluster, these are read only for a rollout that is not going well. */
export type AppPod = ObjectIdentity & {
  kind: 'AppPod';
  labels: Record<string, string>;
  images: ImageRef[];
  isReady: boolean;
  /** `reason` is Kubernetes's own word for it. */
  trouble: {
    problem: PodProblem;
    reason: string;
    message: string;
    container: string;
    restarts: number;
  } | null;
};

/** A workload's pods as last listed, by the workload's `idOf`. Null if they could not be listed. */
export type WorkloadPods = ReadonlyMap<string, AppPod[] | null>;

export function isRolloutSettled({ state, isDown }: Rollout): boolean {
  return (state === 'done' || state === 'idle') && !isDown;
}
