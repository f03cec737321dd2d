import { mapValues } from 'es-toolkit';
import type { Acceptance, Condition, ObjectIdentity, Ref } from '@/lib/model/identity';
import {
  ACCEPT_ANNOTATION,
  ACCEPT_REASON_ANNOTATION,
  REQUEST_ANNOTATION,
  SOURCE_ANNOTATION,
} from '@/lib/model/kinds';
import type { Auth, FluxFields, SourceAnnotation, SourceRef } from '@/lib/model/objects';
import { labelSelector, type Selector } from '@/lib/model/selector';
import { failureOf } from '@/lib/model/status';
import { earliest, latest, parseTime, SECOND } from '@/lib/text/time';
import { fields, integer, list, redacted, text, textMap, time, type Fields } from './fields';
import { managersOf, ownsAnnotation, type FieldManager } from './managers';
import { parseSuspensionFields } from './suspension';

export type Manifest = { root: Fields; metadata: Fields; spec: Fields; status: Fields };

function acceptanceIn(annotations: Fields): Acceptance | undefined {
  const findings = annotations[ACCEPT_ANNOTATION]
    ? text(annotations[ACCEPT_ANNOTATION])
        .toLowerCase()
        .replace(/\s*\/\s*/g, '/')
        .match(/[\w/-]+/g)
    : null;
  return findings
    ? { findings, reason: redacted(annotations[ACCEPT_REASON_ANNOTATION]).trim() || null }
    : undefined;
}

export function parseSourceAnnotation({ metadata }: Manifest): SourceAnnotation | undefined {
  const annotations = fields(metadata.annotations);
  const url = text(annotations[SOURCE_ANNOTATION]).replace(/(?<=\/\/)[^/]*@|[?#].*/gs, '');
  return url ? { url, tagPrefix: text(annotations[`${SOURCE_ANNOTATION}-tag-prefix`]) } : undefined;
}

export function identity({ metadata }: Manifest): ObjectIdentity {
  return {
    namespace: text(metadata.namespace) || 'default',
    name: text(metadata.name),
    uid: text(metadata.uid),
    createdAt: time(metadata.creationTimestamp),
    accepts: acceptanceIn(fields(metadata.annotations)),
  };
}

export function reference(value: unknown, ownNamespace: string): Ref {
  const { namespace, name } = fields(value);
  return { namespace: text(namespace) || ownNamespace, name: text(name) };
}

export function sourceRefOf(value: unknown, ownNamespace: string): SourceRef {
  return { kind: text(fields(value).kind), ...reference(value, ownNamespace) };
}

export function authOf(spec: Fields, provider = text(spec.provider) || 'generic'): Auth {
  return {
    provider,
    secret: text(fields(spec.secretRef).name) || null,
    serviceAccount: text(spec.serviceAccountName) || null,
  };
}

/** A Kubernetes LabelSelector; null when it is invalid. */
export function selectorOf(value: unknown): Selector | null {
  const { matchLabels, matchExpressions } = fields(value);
  const expressions = list(matchExpressions).map((item) => {
    const { key, operator, values } = fields(item);
    return { key: text(key), operator: text(operator), values: list(values).map(text) };
  });
  return labelSelector(textMap(matchLabels), expressions);
}

export function parseCondition(status: Fields, type: string): Condition | null {
  const found = list(status.conditions).find((item) => fields(item).type === type);
  if (!found) return null;
  const entry = fields(found);
  return {
    // YAML reads an unquoted True as a boolean.
    status: entry.status === true ? 'True' : entry.status === false ? 'False' : text(entry.status),
    reason: text(entry.reason),
    message: redacted(entry.message),
    changedAt: time(entry.lastTransitionTime),
    observedGeneration: integer(entry.observedGeneration),
  };
}

function whenTrue(found: Condition | null): Condition | null {
  return found?.status === 'True' ? found : null;
}

/**
 * The time in a reconcile request's annotation. The flux CLI writes RFC 3339, Receivers write Go's
 * default format, and Flux's docs use `date +%s`.
 */
export function parseRequestTime(token: string): number | null {
  if (/^[12]\d{9}$/.test(token)) return Number(token) * SECOND;
  return parseTime(/^(\S+ \S+ [+-]\d{4}) /.exec(token)?.[1] ?? token);
}

function specChangedAt(managers: FieldManager[]): number | null {
  const changedAt = latest(managers.filter(({ owned }) => owned['f:spec']).map(({ at }) => at));
  const statusWrittenAt = latest(managers.filter(({ isStatus }) => isStatus).map(({ at }) => at));
  // The spec's time is trusted only if it is not older than the last status write. Removing a field, as a
  // resume does, updates no time in managedFields, so an older time may belong to an earlier change.
  return changedAt !== null && changedAt >= (statusWrittenAt ?? 0) ? changedAt : null;
}

function requestOf(annotations: Fields, managers: FieldManager[]): FluxFields['request'] {
  const token = text(annotations[REQUEST_ANNOTATION]);
  if (!token) return null;
  const writer = managers.find((manager) => ownsAnnotation(manager, REQUEST_ANNOTATION));
  // Use the earlier of the two times, because the requester's clock may be ahead of the API server's clock,
  // which sets the time in managedFields.
  const at = earliest([parseRequestTime(token), writer?.at]);
  // Dumps often have no managedFields. A Receiver's request can still be recognised by Go's monotonic clock
  // suffix (`m=+1.5`), which nothing else writes.
  return {
    token,
    at,
    isFromReceiver:
      writer?.name === 'notification-controller' || / [+-]\d{4} \S+ m=[+-][\d.]+$/.test(token),
  };
}

const OWNER_LABELS = mapValues(
  {
    kustomize: 'kustomize.toolkit.fluxcd.io',
    helm: 'helm.toolkit.fluxcd.io',
    resourceSet: 'resourceset.fluxcd.controlplane.io',
    instance: 'fluxcd.controlplane.io',
  },
  (group) => ({ namespace: `${group}/namespace`, name: `${group}/name` }),
);

export function ownerOf(
  { metadata }: Manifest,
  applier: keyof typeof OWNER_LABELS = 'kustomize',
): Ref | null {
  const labels = fields(metadata.labels);
  const namespace = text(labels[OWNER_LABELS[applier].namespace]);
  const name = text(labels[OWNER_LABELS[applier].name]);
  return name && namespace ? { namespace, name } : null;
}

/**
 * Parses the fields that all Flux objects share. `suspendedBy` names the annotation that suspends a kind that
 * has no `spec.suspend`.
 */
export function fluxFields(manifest: Manifest, suspendedBy?: string): FluxFields {
  const { root, metadata, spec, status } = manifest;
  const labels = textMap(metadata.labels);
  const annotations = fields(metadata.annotations);
  const managers = managersOf(metadata);
  const observedGeneration = integer(status.observedGeneration);
  const [ready, stalled] = [
    parseCondition(status, 'Ready'),
    whenTrue(parseCondition(status, 'Stalled')),
  ];
  return {
    apiVersion: text(root.apiVersion),
    ...identity(manifest),
    labels,
    deleting: Boolean(metadata.deletionTimestamp),
    generation: integer(metadata.generation) ?? 0,
    // The CRDs default `observedGeneration` to -1, which means that the controller has not seen the object
    // yet.
    observedGeneration:
      observedGeneration !== null && observedGeneration > 0 ? observedGeneration : null,
    specChangedAt: specChangedAt(managers),
    ready,
    reconciling: whenTrue(parseCondition(status, 'Reconciling')),
    stalled,
    isDenied: failureOf({ ready, stalled })?.reason === 'AccessDenied',
    ...parseSuspensionFields(metadata, spec, managers, suspendedBy),
    request: requestOf(annotations, managers),
    lastHandledRequest: text(status.lastHandledReconcileAt) || null,
    owner: ownerOf(manifest),
    resourceSet: ownerOf(manifest, 'resourceSet'),
    instance: ownerOf(manifest, 'instance'),
    unreadable:
      status.conditions == null || Array.isArray(status.conditions) ? [] : ['status.conditions'],
  };
}
