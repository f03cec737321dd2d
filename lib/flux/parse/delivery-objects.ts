import { MINUTE } from '@/lib/text/time';
import type { GitRepository, HelmRelease, Kustomization } from '../model';
import { condition, fluxFields, reference, type Manifest } from './common';
import { duration, fields, integer, list, redacted, text, time } from './fields';

export const DEFAULT_GIT_TIMEOUT = MINUTE;
const DEFAULT_HELM_TIMEOUT = 5 * MINUTE;
const HELM_ACTIONS = ['install', 'upgrade', 'test', 'rollback', 'uninstall'];

export function parseGitRepository(manifest: Manifest): GitRepository {
  const { spec, status } = manifest;
  const { revision, lastUpdateTime } = fields(status.artifact);
  return {
    ...fluxFields(manifest),
    kind: 'GitRepository',
    url: redacted(spec.url),
    branch: spec.ref ? text(fields(spec.ref).branch) || null : 'master',
    interval: duration(spec.interval),
    timeout: duration(spec.timeout) ?? DEFAULT_GIT_TIMEOUT,
    artifact: revision ? { revision: text(revision), at: time(lastUpdateTime) } : null,
  };
}

export function parseKustomization(manifest: Manifest): Kustomization {
  const { sourceRef, path, timeout, interval } = manifest.spec;
  const common = fluxFields(manifest);
  const isGit = fields(sourceRef).kind === 'GitRepository';
  return {
    ...common,
    kind: 'Kustomization',
    gitSource: isGit ? reference(sourceRef, common.namespace) : null,
    path: text(path),
    timeout: duration(timeout) ?? duration(interval) ?? 0,
  };
}

export function parseHelmRelease(manifest: Manifest): HelmRelease {
  const { spec, status } = manifest;
  const timeout = duration(spec.timeout) ?? DEFAULT_HELM_TIMEOUT;
  const [newest] = list(status.history).map(fields);
  return {
    ...fluxFields(manifest),
    kind: 'HelmRelease',
    timeout: Math.max(
      ...HELM_ACTIONS.map((action) => duration(fields(spec[action]).timeout) ?? timeout),
    ),
    released: condition(status, 'Released'),
    release: newest
      ? {
          status: text(newest.status),
          version: integer(newest.version),
          at: time(newest.lastDeployed),
        }
      : null,
    failedAttempts: (integer(status.installFailures) ?? 0) + (integer(status.upgradeFailures) ?? 0),
  };
}
