import type { Condition, ObjectIdentity, ImageRef, Ref } from './identity';
import type { Kind, WORKLOAD_TABLES } from './kinds';

/**
 * The progress of a workload's rollout. `held` means that someone paused or limited it on purpose. `idle`
 * means that the workload has no pods to replace.
 */
export type Rollout = {
  state: 'done' | 'idle' | 'rolling' | 'stuck' | 'held' | 'unknown';
  detail: string;
  /** When the workload's controller last updated the rollout's status. */
  at: number | null;
  /** True if the workload should have pods but none is available. */
  isDown?: boolean;
  /** The ReplicaFailure condition, which says why pods cannot be created, such as an exceeded quota. */
  refusal?: Condition;
  /** True if a Knative Service's newest revision is ready, and Flagger has not made it the primary revision. */
  awaitsFlagger?: boolean;
  /** True if Argo Rollouts has given up on this revision, and has gone back to the stable one. */
  isAborted?: boolean;
};

/**
 * An object that a tag is deployed to: a workload, or a HelmRelease or OCIRepository that uses the tag as its
 * version.
 */
export type DeployTarget = ObjectIdentity & {
  kind: (typeof WORKLOAD_TABLES)[number] | 'HelmRelease' | 'OCIRepository';
  /**
   * The object's Kubernetes kind. This can differ from `kind`, which names Tagtrail's table, such as
   * `AppDeployment`.
   */
  type: Kind;
  labels: Record<string, string>;
  /** The images of all containers, including init containers. Names are normalised with `canonicalImage`. */
  images: ImageRef[];
  owner: Ref | null;
  release: Ref | null;
  resourceSet: Ref | null;
  specChangedAt: number | null;
  rollout: Rollout;
  /** The labels that select this workload's pods. */
  selector?: Record<string, string>;
  /** The object that created this workload. For example, a Flagger Canary creates its primary Deployment. */
  controlledBy?: { kind: string; name: string };
  ignoreSettings?: IgnoreSetting[];
  /** The images that someone other than Flux has set, with the name of their field manager. */
  editedImages?: { image: string; by: string; at: number | null }[];
  generation?: number;
  /**
   * For an Argo Rollout with `spec.workloadRef`: the workload whose pod template it uses, and the generation
   * of that workload that Argo last saw.
   */
  templateFrom?: { name: string; generation: number | null };
};

type WorkloadOf<Table, Type = Table> = DeployTarget & { kind: Table; type: Type };

/** An annotation or label that tells Flux not to update an object. */
export type IgnoreSetting = { type: 'annotation' | 'label'; key: string; value: string };

export type Workload =
  | WorkloadOf<'AppDeployment', 'Deployment'>
  | WorkloadOf<'StatefulSet'>
  | WorkloadOf<'DaemonSet'>
  | WorkloadOf<'CronJob'>
  | WorkloadOf<'Rollout'>
  | WorkloadOf<'KnativeService'>;

/**
 * A Flagger Canary. Flux updates the Canary's target workload, while a copy named `<target>-primary` serves
 * the traffic.
 */
export type Canary = ObjectIdentity & {
  kind: 'Canary';
  /** The name of the Knative Service that the Canary controls. Null if its target is of another kind. */
  knativeService: string | null;
  phase: string;
  promoted: Condition | null;
  suspended: boolean;
  /** When the canary analysis last advanced a step. */
  steppedAt: number | null;
};

export type ReplicaSet = ObjectIdentity & {
  kind: 'ReplicaSet';
  labels: Record<string, string>;
  images: ImageRef[];
  isServing: boolean;
};

export type PodProblem =
  | 'image-pull'
  | 'invalid-image'
  | 'crash'
  | 'out-of-memory'
  | 'config'
  | 'unschedulable'
  | 'not-ready';

/** A pod of a workload. On a live cluster, these are listed only while a rollout is slow or failing. */
export type AppPod = ObjectIdentity & {
  kind: 'AppPod';
  labels: Record<string, string>;
  images: ImageRef[];
  isReady: boolean;
  /**
   * What is wrong with the pod, if anything. `reason` is the reason that Kubernetes reports, such as
   * ImagePullBackOff.
   */
  trouble: {
    problem: PodProblem;
    reason: string;
    message: string;
    container: string;
    restarts: number;
  } | null;
};

/**
 * The most recently listed pods of each workload, keyed by the workload's `idOf`. The value is null if
 * listing failed.
 */
export type WorkloadPods = ReadonlyMap<string, AppPod[] | null>;

export function isRolloutSettled({ state, isDown }: Rollout): boolean {
  return (state === 'done' || state === 'idle') && !isDown;
}
