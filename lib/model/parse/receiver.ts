import { createHash } from 'node:crypto';
import type { Receiver } from '@/lib/model/objects';
import { fluxFields, reference, type Manifest } from './common';
import { fields, isFields, list, text, textMap } from './fields';

function sha256(value: string): string {
  return createHash('sha256').update(value).digest('hex');
}

/** Hashes a secret webhook path, so that two paths can be compared without storing either of them. */
export function fingerprintOf(path: string): string {
  return sha256(`tagtrail ${path}`).slice(0, 16);
}

export function parseReceiver(manifest: Manifest): Receiver {
  const { spec, status } = manifest;
  const common = fluxFields(manifest);
  const path = text(status.webhookPath);
  return {
    kind: 'Receiver',
    ...common,
    type: text(spec.type),
    events: list(spec.events).map(text),
    filter: text(spec.resourceFilter),
    secretName: text(fields(spec.secretRef).name),
    targets: list(spec.resources).map((item) => {
      const { kind, apiVersion, matchLabels, filter } = fields(item);
      return {
        ...reference(item, common.namespace),
        kind: text(kind),
        apiVersion: text(apiVersion) || null,
        matchLabels: isFields(matchLabels) ? textMap(matchLabels) : null,
        filter: text(filter),
        written: fields(item),
      };
    }),
    pathFingerprint: path ? fingerprintOf(path) : null,
    // The path is sha256(token + name + namespace), so this match means that the token is empty.
    hasEmptyToken: path === `/hook/${sha256(common.name + common.namespace)}`,
  };
}
