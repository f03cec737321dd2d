import { MINUTE } from '@/lib/text/time';
import type { GitRepository, HelmRelease, Kustomization, Receiver } from '../model';
import { fluxFields, reference, type Manifest } from './common';
import { duration, fields, isFields, list, redacted, text, textMap, time } from './fields';

export const DEFAULT_GIT_TIMEOUT = MINUTE;

export function parseGitRepository(manifest: Manifest): GitRepository {
  const { spec, status } = manifest;
  const { revision, lastUpdateTime } = fields(status.artifact);
  return {
    ...fluxFields(manifest),
    kind: 'GitRepository',
    url: redacted(spec.url),
    branch: spec.ref ? text(fields(spec.ref).branch) || null : 'master',
    timeout: duration(spec.timeout) ?? DEFAULT_GIT_TIMEOUT,
    artifact: revision ? { revision: text(revision), at: time(lastUpdateTime) } : null,
  };
}

export function parseReceiver(manifest: Manifest): Receiver {
  const common = fluxFields(manifest);
  return {
    ...common,
    kind: 'Receiver',
    type: text(manifest.spec.type),
    targets: list(manifest.spec.resources).map((item) => {
      const { kind, matchLabels } = fields(item);
      return {
        ...reference(item, common.namespace),
        kind: text(kind),
        matchLabels: isFields(matchLabels) ? textMap(matchLabels) : null,
      };
    }),
  };
}

export function parseKustomization(manifest: Manifest): Kustomization {
  const { sourceRef, path } = manifest.spec;
  const common = fluxFields(manifest);
  const isGit = fields(sourceRef).kind === 'GitRepository';
  return {
    ...common,
    kind: 'Kustomization',
    gitSource: isGit ? reference(sourceRef, common.namespace) : null,
    path: text(path),
  };
}

export function parseHelmRelease(manifest: Manifest): HelmRelease {
  return { ...fluxFields(manifest), kind: 'HelmRelease' };
}
