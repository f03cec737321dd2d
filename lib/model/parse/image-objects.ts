import { normalisePath } from '@/lib/model/folders';
import type { ImageRef } from '@/lib/model/identity';
import type {
  Automation,
  FluxFields,
  ImagePolicy,
  ImageRepository,
  Order,
  PinRecord,
} from '@/lib/model/objects';
import {
  CLUSTER_PIN_ANNOTATION,
  parseClusterPin,
  parsePinnedFrom,
  PIN_REASON_ANNOTATION,
  PINNED_FROM_ANNOTATION,
} from '@/lib/model/pin';
import { redactDeep } from '@/lib/text/redact';
import { SECOND } from '@/lib/text/time';
import {
  authOf,
  fluxFields,
  ownerOf,
  parseSourceAnnotation,
  reference,
  selectorOf,
  type Manifest,
} from './common';
import { commitOf } from './delivery-objects';
import {
  duration,
  fields,
  integer,
  isFields,
  list,
  redacted,
  text,
  textMap,
  time,
  type Fields,
} from './fields';
import { isIgnoredByFlux } from './managers';

/** Matches a valid image tag. */
export const TAG = /^\w[\w.-]{0,127}$/;
export const TAGGED_IMAGE = /^\w[\w./:-]*:\w[\w.-]{0,127}(@\w+:[\da-f]+)?$/;

/** Splits `host:port/name:tag@digest`. */
export function parseImageRef(image: string): ImageRef {
  const [tagged = '', digest = null] = image.includes('@') ? image.split('@') : [image];
  const colon = tagged.lastIndexOf(':');
  return colon > tagged.lastIndexOf('/')
    ? { name: tagged.slice(0, colon), tag: tagged.slice(colon + 1), digest }
    : { name: tagged, tag: '', digest };
}

function structuredRef(value: unknown): ImageRef {
  const { name, tag, digest } = fields(value);
  // Parse the name and tag again, because Flux 2.3 to 2.5 split an image at its first colon, which puts a
  // registry's port in the tag.
  const ref = parseImageRef(`${text(name)}:${text(tag)}`);
  return { name: ref.name, tag: ref.tag, digest: text(digest) || null };
}

/**
 * Flags an unreadable interval or last-run time. A stall cannot be detected without both, so the
 * object becomes a blind spot.
 */
function withUnreadable(common: FluxFields, spec: Fields, path: string, at: unknown): FluxFields {
  const unreadable = [...common.unreadable];
  if (duration(spec.interval) === null) unreadable.push('spec.interval');
  if (at != null && time(at) === null) unreadable.push(path);
  return unreadable.length > 0 ? { ...common, unreadable } : common;
}

export function parseAutomation(manifest: Manifest): Automation {
  const { spec, status } = manifest;
  const common = fluxFields(manifest);
  const git = fields(spec.git);
  const commit = text(status.lastPushCommit);
  const observed = isFields(status.observedPolicies) && Object.entries(status.observedPolicies);
  return {
    kind: 'ImageUpdateAutomation',
    ...withUnreadable(common, spec, 'status.lastAutomationRunTime', status.lastAutomationRunTime),
    interval: duration(spec.interval),
    source: reference(spec.sourceRef, common.namespace),
    checkoutBranch: text(fields(fields(git.checkout).ref).branch) || null,
    checkoutRefName: text(fields(fields(git.checkout).ref).name) || null,
    pushBranch: text(fields(git.push).branch) || null,
    hasRefspec: Boolean(fields(git.push).refspec),
    path: text(fields(spec.update).path),
    folder: normalisePath(text(fields(spec.update).path)),
    policySelector: selectorOf(spec.policySelector),
    lastRunAt: time(status.lastAutomationRunTime),
    lastPush: commit ? { commit, at: time(status.lastPushTime) } : null,
    observedPolicies: observed
      ? Object.fromEntries(observed.map(([name, ref]) => [name, structuredRef(ref)]))
      : null,
    observedCommit: commitOf(status.observedSourceRevision),
    messageTemplate: redacted(fields(git.commit).messageTemplate),
    spec: redactDeep(spec),
    status: redactDeep(status),
  };
}

export const DEFAULT_EXCLUSIONS = ['^.*\\.sig$'];

export function parseImageRepository(manifest: Manifest): ImageRepository {
  const { spec, status } = manifest;
  const scan = fields(status.lastScanResult);
  const scannedAt = time(scan.scanTime);
  const interval = duration(spec.interval);
  const timeout = duration(spec.timeout) ?? interval;
  const exclusions = list(spec.exclusionList).map(text);
  return {
    kind: 'ImageRepository',
    ...withUnreadable(fluxFields(manifest), spec, 'status.lastScanResult.scanTime', scan.scanTime),
    image: redacted(spec.image),
    source: parseSourceAnnotation(manifest),
    auth: authOf(spec),
    interval,
    timeout: timeout === null ? null : Math.max(timeout, SECOND),
    scanSettings: JSON.stringify([
      spec.exclusionList ?? DEFAULT_EXCLUSIONS,
      spec.provider ?? 'generic',
      spec.secretRef,
      spec.serviceAccountName,
      spec.certSecretRef,
      spec.proxySecretRef,
      spec.insecure === true,
    ]),
    sharedWith: list(fields(spec.accessFrom).namespaceSelectors).map((selector) => ({
      matchLabels: textMap(fields(selector).matchLabels),
    })),
    // The controller applies the default to an empty list too.
    exclusions: exclusions.length > 0 ? exclusions : DEFAULT_EXCLUSIONS,
    isInsecure: spec.insecure === true,
    usesProxy: isFields(spec.proxySecretRef),
    scannedImage: redacted(status.canonicalImageName),
    lastScan:
      scannedAt === null
        ? null
        : {
            at: scannedAt,
            tagCount: integer(scan.tagCount) ?? 0,
            latestTags: list(scan.latestTags).map(text),
            revision: text(scan.revision),
          },
  };
}

export function orderOf(policy: Fields): Order | null {
  if (policy.semver) return { by: 'semver', range: text(fields(policy.semver).range) };
  const by = (['alphabetical', 'numerical'] as const).find((key) => policy[key]);
  return by ? { by, direction: fields(policy[by]).order === 'desc' ? 'desc' : 'asc' } : null;
}

function imageIn(structured: unknown, whole: unknown): ImageRef | null {
  if (fields(structured).name) return structuredRef(structured);
  return whole ? parseImageRef(text(whole)) : null;
}

function filterOf(filterTags: unknown): ImagePolicy['filter'] {
  const { pattern, extract } = fields(filterTags);
  return pattern ? { pattern: text(pattern), extract: text(extract) } : null;
}

function parsePinRecord({ metadata }: Manifest): PinRecord | undefined {
  const annotations = fields(metadata.annotations);
  const saved = parsePinnedFrom(annotations[PINNED_FROM_ANNOTATION]);
  const inCluster = parseClusterPin(annotations[CLUSTER_PIN_ANNOTATION]);
  if (!saved && !inCluster) return undefined;
  const order = saved && orderOf(saved.policy);
  return {
    original: order && { order, filter: filterOf(saved.filterTags) },
    reason: redacted(annotations[PIN_REASON_ANNOTATION]).trim() || null,
    inCluster,
    isIgnoredByFlux: isIgnoredByFlux(metadata),
  };
}

function findOtherManager(manifest: Manifest): ImagePolicy['managedBy'] {
  const annotations = fields(manifest.metadata.annotations);
  if (ownerOf(manifest, 'helm') || annotations['meta.helm.sh/release-name']) return 'Helm';
  return annotations['argocd.argoproj.io/tracking-id'] ? 'Argo CD' : null;
}

export function parseImagePolicy(manifest: Manifest): ImagePolicy {
  const { spec, status } = manifest;
  const common = fluxFields(manifest);
  const order = orderOf(fields(spec.policy));
  return {
    kind: 'ImagePolicy',
    ...common,
    repository: reference(spec.imageRepositoryRef, common.namespace),
    ordering: order
      ? `${order.by} ${order.by === 'semver' ? order.range : order.direction}`
      : 'none',
    order,
    filter: filterOf(spec.filterTags),
    selected: imageIn(status.latestRef, status.latestImage),
    previous: imageIn(status.observedPreviousRef, status.observedPreviousImage),
    followsDigest: spec.digestReflectionPolicy === 'Always',
    pinRecord: parsePinRecord(manifest),
    managedBy: findOtherManager(manifest),
  };
}
