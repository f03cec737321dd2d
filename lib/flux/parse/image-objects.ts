import { redactDeep } from '@/lib/text/redact';
import { SECOND } from '@/lib/text/time';
import type { Automation, FluxFields, ImagePolicy, ImageRef, ImageRepository } from '../model';

import { fluxFields, reference, selectorOf, type Manifest } from './common';
import {
  duration,
  fields,
  integer,
  isFields,
  list,
  redacted,
  text,
  time,
  type Fields,
} from './fields';

/** Splits `host:port/name:tag@digest`. */
export function parseImageRef(image: string): ImageRef {
  const [tagged = '', digest = null] = image.split('@');
  const colon = tagged.lastIndexOf(':');
  return colon > tagged.lastIndexOf('/')
    ? { name: tagged.slice(0, colon), tag: tagged.slice(colon + 1), digest }
    : { name: tagged, tag: '', digest };
}

function structuredRef(value: unknown): ImageRef {
  const { name, tag, digest } = fields(value);
  // Flux 2.3 to 2.5 split at the first colon, which leaves a registry's port in the tag.
  return { ...parseImageRef(`${text(name)}:${text(tag)}`), digest: text(digest) || null };
}

/** A stall is judged from the interval and one time; without them the object is a blind spot. */
function withUnreadable(common: FluxFields, spec: Fields, path: string, at: unknown): FluxFields {
  const unreadable = [...common.unreadable];
  if (duration(spec.interval) === null) unreadable.push('spec.interval');
  if (at != null && time(at) === null) unreadable.push(path);
  return { ...common, unreadable };
}

export function parseAutomation(manifest: Manifest): Automation {
  const { spec, status } = manifest;
  const common = fluxFields(manifest);
  const git = fields(spec.git);
  const commit = text(status.lastPushCommit);
  const observed = isFields(status.observedPolicies) && Object.entries(status.observedPolicies);
  return {
    ...withUnreadable(common, spec, 'status.lastAutomationRunTime', status.lastAutomationRunTime),
    kind: 'ImageUpdateAutomation',
    interval: duration(spec.interval),
    source: reference(spec.sourceRef, common.namespace),
    checkoutBranch: text(fields(fields(git.checkout).ref).branch) || null,
    pushBranch: text(fields(git.push).branch) || null,
    hasRefspec: Boolean(fields(git.push).refspec),
    path: text(fields(spec.update).path),
    policySelector: selectorOf(spec.policySelector),
    lastRunAt: time(status.lastAutomationRunTime),
    lastPush: commit ? { commit, at: time(status.lastPushTime) } : null,
    observedPolicies: observed
      ? Object.fromEntries(observed.map(([name, ref]) => [name, structuredRef(ref)]))
      : null,
    spec: redactDeep(spec),
    status: redactDeep(status),
  };
}

const DEFAULT_EXCLUSIONS = ['^.*\\.sig$'];

export function parseImageRepository(manifest: Manifest): ImageRepository {
  const { spec, status } = manifest;
  const scan = fields(status.lastScanResult);
  const scannedAt = time(scan.scanTime);
  const interval = duration(spec.interval);
  const timeout = duration(spec.timeout) ?? interval;
  return {
    ...withUnreadable(fluxFields(manifest), spec, 'status.lastScanResult.scanTime', scan.scanTime),
    kind: 'ImageRepository',
    image: redacted(spec.image),
    interval,
    timeout: timeout === null ? null : Math.max(timeout, SECOND),
    scanSettings: JSON.stringify([
      spec.exclusionList ?? DEFAULT_EXCLUSIONS,
      spec.provider ?? 'generic',
      spec.secretRef,
      spec.serviceAccountName,
    ]),
    sharedWith: list(fields(spec.accessFrom).namespaceSelectors),
    lastScan:
      scannedAt === null
        ? null
        : {
            at: scannedAt,
            tagCount: integer(scan.tagCount) ?? 0,
            latestTags: list(scan.latestTags).map(text),
          },
  };
}

function orderingOf(policy: Fields): string {
  if (policy.semver) return `semver ${text(fields(policy.semver).range)}`;
  const name = ['numerical', 'alphabetical'].find((key) => policy[key]);
  return name ? `${name} ${text(fields(policy[name]).order) || 'asc'}` : 'none';
}

function selectedImage(status: Fields): ImageRef | null {
  if (fields(status.latestRef).name) return structuredRef(status.latestRef);
  return status.latestImage ? parseImageRef(text(status.latestImage)) : null;
}

export function parseImagePolicy(manifest: Manifest): ImagePolicy {
  const { spec, status } = manifest;
  const common = fluxFields(manifest);
  const { pattern, extract } = fields(spec.filterTags);
  return {
    ...common,
    kind: 'ImagePolicy',
    repository: reference(spec.imageRepositoryRef, common.namespace),
    ordering: orderingOf(fields(spec.policy)),
    filter: pattern ? { pattern: text(pattern), extract: text(extract) } : null,
    selected: selectedImage(status),
    followsDigest: spec.digestReflectionPolicy === 'Always',
  };
}
