// One model for Flux 2.0 to 2.9. Times are epoch milliseconds; durations are milliseconds.
import type { Controller, Lease, Pod } from './controller-objects';
import type { ApplyingController, FreezeHold, Suspension } from './holds';
import type { Condition, ObjectIdentity, ImageRef, Ref } from './identity';
import { hasRole, type FluxKind, type Kind, type KindWithRole, type Role } from './kinds';
import type { HttpRoute, Ingress, NetworkPolicy, Service } from './network-objects';
import type { Selector } from './selector';
import type { AppPod, Canary, ReplicaSet, Workload } from './workloads';

export type SuspensionFields = {
  suspended: boolean;
  /** Null when the object runs, or is suspended only because of a freeze. */
  suspension: Suspension | null;
  /** These stay on the object when something other than Tagtrail resumes it. */
  freezes: FreezeHold[];
  /** The controller that applied the present value of the suspend field from Git. */
  suspendDeclaredBy: ApplyingController | null;
  /** Set when Git declared that the object runs, and Tagtrail suspended it all the same. */
  suspendTakenFrom: { applier: ApplyingController; at: number } | null;
  /** A person's suspension that Git has since undone. */
  undoneSuspension: Suspension | null;
};

export type FluxFields = ObjectIdentity &
  SuspensionFields & {
    apiVersion: string;
    labels: Record<string, string>;
    deleting: boolean;
    generation: number;
    observedGeneration: number | null;
    /** When the spec last changed, if `managedFields` can tell. */
    specChangedAt: number | null;
    ready: Condition | null;
    /** Null unless the condition is True. The same goes for `stalled`. */
    reconciling: Condition | null;
    stalled: Condition | null;
    /** Flux refuses it a reference to another namespace. */
    isDenied: boolean;
    request: { token: string; at: number | null; isFromReceiver: boolean } | null;
    lastHandledRequest: string | null;
    /** The Kustomization that applies this object. */
    owner: Ref | null;
    /** The ResourceSet that makes this object. */
    resourceSet: Ref | null;
    /** Fields that verdicts need and that could not be read. */
    unreadable: string[];
  };

/** How an object signs in to its registry or Git host. `provider` is `generic` unless it uses a cloud identity or a GitHub App. */
export type Auth = { provider: string; secret: string | null; serviceAccount: string | null };

export type Automation = FluxFields & {
  kind: 'ImageUpdateAutomation';
  interval: number | null;
  source: Ref;
  checkoutBranch: string | null;
  /** `spec.git.checkout.ref.name`, which older controllers ignore. */
  checkoutRefName: string | null;
  pushBranch: string | null;
  hasRefspec: boolean;
  /** `path` is as written in the spec, and `folder` is its normalised form. */
  path: string;
  folder: string;
  /** Null when the selector is invalid. */
  policySelector: Selector | null;
  /** The start of the last run that the controller wrote down. */
  lastRunAt: number | null;
  lastPush: { commit: string; at: number | null } | null;
  observedPolicies: Record<string, ImageRef> | null;
  /** The commit that the last run left the checkout branch at. */
  observedCommit: string | null;
  messageTemplate: string;
  /** Redacted, for display and for telling what a spec change changed. */
  spec: unknown;
  status: unknown;
};

export type ImageRepository = FluxFields & {
  kind: 'ImageRepository';
  image: string;
  auth: Auth;
  interval: number | null;
  timeout: number | null;
  /** Equal for two ImageRepositories whose settings would list the same tags of an image. */
  scanSettings: string;
  /** The namespace selectors of its `accessFrom`. */
  sharedWith: { matchLabels: Record<string, string> }[];
  exclusions: string[];
  /** `revision` is a checksum of every tag, from Flux 2.7. */
  lastScan: { at: number; tagCount: number; latestTags: string[]; revision: string } | null;
};

type AppFields = FluxFields & {
  /** What scans for it. An input provider scans for itself. */
  repository: Ref;
  /** The ordering in words, such as `semver >=1.0.0`. */
  ordering: string;
  order: Order | null;
  filter: { pattern: string; extract: string } | null;
  selected: ImageRef | null;
  previous: ImageRef | null;
  /** It follows a tag's digest, so it has to run even when no tag is new. */
  followsDigest: boolean;
};

export type ImagePolicy = AppFields & { kind: 'ImagePolicy' };

/** A ResourceSetInputProvider of Flux Operator that follows image tags. Those of other types are not kept. */
export type InputProvider = AppFields & {
  kind: 'ResourceSetInputProvider';
  image: string;
  auth: Auth;
  exclusions: string[];
  /** The tags that it exports, best first. */
  tags: string[];
  interval: number;
  timeout: number;
  hasSchedule: boolean;
  nextScheduledAt: number | null;
};

export type Artifact = {
  revision: string;
  commit: string;
  at: number | null;
  /** Where source-controller serves it. The host in its URL is never used. */
  path: string;
  url: string;
  digest: string;
  /** The Git repository and commit that it says it was made from. */
  origin: { location: string | null; commit: string | null };
};

export type GitRepository = FluxFields & {
  kind: 'GitRepository';
  url: string;
  auth: Auth;
  /** The same for every spelling of its URL. */
  location: string;
  branch: string | null;
  /** What it follows in place of a branch's head, in words. */
  pin: string | null;
  /** Its settings leave files out of the artifact. */
  isFiltered: boolean;
  interval: number | null;
  timeout: number;
  artifact: Artifact | null;
};

export type SourceRef = Ref & { kind: string };

export type OciRepository = FluxFields & {
  kind: 'OCIRepository';
  /** Its URL as a canonical image name. */
  image: string;
  tag: string | null;
  /** The field of `spec.ref` that takes precedence over `tag`. */
  overriddenBy: 'digest' | 'semver' | null;
  interval: number | null;
  artifact: Artifact | null;
};

export type ExternalArtifact = FluxFields & {
  kind: 'ExternalArtifact';
  source: SourceRef;
  artifact: Artifact | null;
};

/** `from` is a folder or file of the source with this alias, and `to` is where it lies in the artifact. */
export type Copy = { alias: string; from: string; to: string };

export type ArtifactGenerator = FluxFields & {
  kind: 'ArtifactGenerator';
  sources: (SourceRef & { alias: string })[];
  outputs: { name: string; copies: Copy[] }[];
  /** A hash of the sources' artifacts that it last worked from. */
  sourcesDigest: string;
};

export type ResourceSet = FluxFields & {
  kind: 'ResourceSet';
  /** The input providers in its namespace that it takes, each by name or by labels. */
  inputsFrom: { name: string; selector: Selector | null }[];
  timeout: number;
};

/** What a Kustomization and a HelmRelease have in common. */
export type ApplierFields = FluxFields & {
  dependsOn: Ref[];
  interval: number | null;
  /** The ConfigMaps and Secrets that it takes variables or values from. */
  variableSources: string[];
  /** It applies to another cluster. */
  isRemote: boolean;
};

export type ReceiverTarget = Ref & {
  kind: string;
  apiVersion: string | null;
  matchLabels: Record<string, string> | null;
  filter: string;
  /** The entry as written, since a patch has to repeat the whole list. */
  written: object;
};

export type Receiver = FluxFields & {
  kind: 'Receiver';
  type: string;
  events: string[];
  filter: string;
  secretName: string;
  targets: ReceiverTarget[];
  /** The path is a credential, so only its fingerprint is kept. */
  pathFingerprint: string | null;
  hasEmptyToken: boolean;
};

export type Kustomization = ApplierFields & {
  kind: 'Kustomization';
  source: SourceRef;
  path: string;
  folder: string;
  timeout: number;
  /** For a source other than Git, this is the artifact's digest. */
  appliedCommit: string | null;
  /** The tags and digests that `spec.images` sets, after the build. */
  images: ImageRef[];
  /** The kinds in its inventory that Tagtrail reads only where it may. */
  optionalKinds: Kind[];
};

export type HelmRelease = ApplierFields & {
  kind: 'HelmRelease';
  /** `source` is of `spec.chart`, or is `spec.chartRef`, which has no name or version. */
  chart: { name: string; version: string; source: SourceRef };
  /** The longest that any of its Helm actions may take. */
  timeout: number;
  released: Condition | null;
  /** The newest release in Helm's storage. */
  release: {
    status: string;
    version: number | null;
    chartVersion: string;
    at: number | null;
  } | null;
  /** Failed installs and upgrades of the present chart and values. */
  failedAttempts: number;
  /** Its chart lies in Git, and is packaged again only when its version changes. */
  needsVersionBump: boolean;
};

export type ClusterEvent = ObjectIdentity & {
  kind: 'Event';
  about: Ref & { kind: string; uid: string };
  warning: boolean;
  reason: string;
  message: string;
  count: number;
  firstAt: number;
  lastAt: number;
};

export type PodEvent = Omit<ClusterEvent, 'kind'> & { kind: 'PodEvent' };

export type Definition = ObjectIdentity & {
  kind: 'CustomResourceDefinition';
  storageVersion: string;
  storedVersions: string[];
};

/** Its `namespace` is its own name, so that it is seen by those who see into it. */
export type Namespace = ObjectIdentity & { kind: 'Namespace'; labels: Record<string, string> };

export type ClusterObject =
  | Namespace
  | Automation
  | ImageRepository
  | ImagePolicy
  | GitRepository
  | Receiver
  | Kustomization
  | HelmRelease
  | OciRepository
  | ExternalArtifact
  | ArtifactGenerator
  | InputProvider
  | ResourceSet
  | Canary
  | ReplicaSet
  | AppPod
  | Controller
  | Workload
  | Definition
  | Service
  | Ingress
  | HttpRoute
  | NetworkPolicy
  | Pod
  | Lease
  | ClusterEvent
  | PodEvent;

export type ObjectOf<K extends ClusterObject['kind']> = { [O in ClusterObject as O['kind']]: O }[K];
export type FluxObject = ObjectOf<FluxKind>;
type WithRole<R extends Role> = ObjectOf<KindWithRole<R>>;

// `Role` in kinds.ts says what each of these does.
export type ImageObject = WithRole<'image'>;
export type Scanner = WithRole<'scanner'>;
export type App = WithRole<'app'>;
export type TagWriter = WithRole<'writer'>;
export type ArtifactSource = WithRole<'source'>;

export function isImageObject(object: ClusterObject): object is ImageObject {
  return hasRole(object.kind, 'image');
}

export function isScanner(object: ClusterObject): object is Scanner {
  return hasRole(object.kind, 'scanner');
}

export function isApp(object: ClusterObject): object is App {
  return hasRole(object.kind, 'app');
}

export function isArtifactSource(object: ClusterObject): object is ArtifactSource {
  return hasRole(object.kind, 'source');
}

/** Whether an object is an app that scans the registry itself, and so needs no ImageRepository and no commit. */
export function scansForItself(object: ClusterObject): object is Extract<App, Scanner> {
  return isApp(object) && isScanner(object);
}

export function keyOf({ namespace, name }: Ref): string {
  return `${namespace}/${name}`;
}

/** The reverse of `keyOf`. */
export function refOfKey(key: string): Ref {
  const [namespace = '', name = ''] = key.split('/');
  return { namespace, name };
}

/** Unique within a cluster. */
export function idOf(object: { kind: string; namespace: string | null; name: string }): string {
  return `${object.kind}/${object.namespace ?? ''}/${object.name}`;
}

export type Order =
  { by: 'semver'; range: string } | { by: 'alphabetical' | 'numerical'; direction: 'asc' | 'desc' };
