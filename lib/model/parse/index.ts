import type { Lease } from '@/lib/model/controller-objects';
import { KINDS, type Kind } from '@/lib/model/kinds';
import type {
  ClusterEvent,
  ClusterObject,
  Definition,
  Namespace,
  PodEvent,
} from '@/lib/model/objects';
import { SECOND } from '@/lib/text/time';
import { parseAppPod, parseReplicaSet } from './app-pod';
import {
  parseArtifactGenerator,
  parseExternalArtifact,
  parseOciRepository,
} from './artifact-sources';
import { identity, reference, type Manifest } from './common';
import { parseController } from './controller';
import { parseGitRepository, parseHelmRelease, parseKustomization } from './delivery-objects';
import { fields, integer, list, redacted, text, textMap, time } from './fields';
import { parseAutomation, parseImagePolicy, parseImageRepository } from './image-objects';
import { parseHttpRoute, parseIngress, parseNetworkPolicy, parseService } from './network';
import { parseInputProvider, parseResourceSet } from './operator-objects';
import { parsePod } from './pod';
import { parseCanary } from './progressive';
import { parseReceiver } from './receiver';
import { parseWorkload } from './workload';

function parseLease(manifest: Manifest): Lease {
  const { holderIdentity, acquireTime, renewTime, leaseDurationSeconds } = manifest.spec;
  return {
    kind: 'Lease',
    ...identity(manifest),
    holder: text(holderIdentity) || null,
    acquiredAt: time(acquireTime),
    renewedAt: time(renewTime),
    duration: (integer(leaseDurationSeconds) ?? 35) * SECOND,
    clockLag: 0,
  };
}

function parseNamespace(manifest: Manifest): Namespace {
  const own = identity(manifest);
  return {
    kind: 'Namespace',
    ...own,
    namespace: own.name,
    labels: textMap(manifest.metadata.labels),
  };
}

function parseDefinition(manifest: Manifest): Definition | null {
  const own = identity(manifest);
  if (!KINDS.CustomResourceDefinition.names.includes(own.name)) return null;
  const storage = list(manifest.spec.versions).find((version) => fields(version).storage === true);
  return {
    kind: 'CustomResourceDefinition',
    ...own,
    storageVersion: text(fields(storage).name),
    storedVersions: list(manifest.status.storedVersions).map(text),
  };
}

/** Parses an Event in either the core/v1 or the events.k8s.io format. */
function parseEvent(manifest: Manifest): ClusterEvent | PodEvent | null {
  const { root } = manifest;
  const own = identity(manifest);
  const about = fields(root.involvedObject ?? root.regarding);
  const series = fields(root.series);
  const firstAt =
    time(root.firstTimestamp ?? root.deprecatedFirstTimestamp) ?? time(root.eventTime);
  const lastAt =
    time(series.lastObservedTime ?? root.lastTimestamp ?? root.deprecatedLastTimestamp) ??
    firstAt ??
    own.createdAt;
  const message = redacted(root.message ?? root.note);
  const isOfPod = about.kind === 'Pod';
  // Of a pod's Events, keep only those about liveness probes. The pod's status shows every other cause of a
  // restart.
  if (lastAt === null || (isOfPod && !/liveness probe/i.test(message))) return null;
  return {
    kind: isOfPod ? 'PodEvent' : 'Event',
    ...own,
    about: { ...reference(about, own.namespace), kind: text(about.kind), uid: text(about.uid) },
    warning: root.type === 'Warning',
    reason: text(root.reason),
    message,
    count: integer(series.count ?? root.count ?? root.deprecatedCount) || 1,
    firstAt: firstAt ?? lastAt,
    lastAt,
  };
}

// Each parser puts `kind` before its spreads. V8 gives every object that starts with a spread its
// own hidden class, and thousands of those make property reads many times slower.
const PARSERS: Record<Kind, (manifest: Manifest) => ClusterObject | null> = {
  ImageUpdateAutomation: parseAutomation,
  ImageRepository: parseImageRepository,
  ImagePolicy: parseImagePolicy,
  GitRepository: parseGitRepository,
  Receiver: parseReceiver,
  Kustomization: parseKustomization,
  HelmRelease: parseHelmRelease,
  Deployment: (manifest) => parseController(manifest) ?? parseWorkload('Deployment', manifest),
  StatefulSet: (manifest) => parseWorkload('StatefulSet', manifest),
  DaemonSet: (manifest) => parseWorkload('DaemonSet', manifest),
  CronJob: (manifest) => parseWorkload('CronJob', manifest),
  Rollout: (manifest) => parseWorkload('Rollout', manifest),
  KnativeService: (manifest) => parseWorkload('KnativeService', manifest),
  Canary: parseCanary,
  ReplicaSet: parseReplicaSet,
  OCIRepository: parseOciRepository,
  ExternalArtifact: parseExternalArtifact,
  ArtifactGenerator: parseArtifactGenerator,
  ResourceSetInputProvider: parseInputProvider,
  ResourceSet: parseResourceSet,
  CustomResourceDefinition: parseDefinition,
  Namespace: parseNamespace,
  Lease: parseLease,
  Service: parseService,
  Ingress: parseIngress,
  HTTPRoute: parseHttpRoute,
  NetworkPolicy: parseNetworkPolicy,
  Pod: (manifest) => parsePod(manifest) ?? parseAppPod(manifest),
  Event: parseEvent,
  PodEvent: parseEvent,
};

export function manifestOf(raw: unknown): Manifest {
  const root = fields(raw);
  return {
    root,
    metadata: fields(root.metadata),
    spec: fields(root.spec),
    status: fields(root.status),
  };
}

/** Keeps only the fields that rules and pages use, redacted. Null for an ignored object. */
export function parseObject(kind: Kind, raw: unknown): ClusterObject | null {
  const manifest = manifestOf(raw);
  return text(manifest.metadata.name) ? PARSERS[kind](manifest) : null;
}
