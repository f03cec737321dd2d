// Builds parts of Flux objects for the demo and the tests.
import type { Ref } from '@/lib/model/identity';
import { keyOf } from '@/lib/model/objects';
import type { Fields } from '@/lib/model/parse/fields';

export function buildCondition(
  type: string,
  status: string,
  reason: string,
  message: string,
  lastTransitionTime: string,
): Fields {
  return { type, status, reason, message, lastTransitionTime };
}

/** The labels that a Kustomization or a HelmRelease puts on what it applies. */
export function ownerLabels(
  { namespace, name }: Ref,
  applier = 'kustomize',
): Record<string, string> {
  const group = `${applier}.toolkit.fluxcd.io`;
  return { [`${group}/name`]: name, [`${group}/namespace`]: namespace };
}

export function automationSpec(source: Pick<Ref, 'name'>, path: string, interval: string): Fields {
  return {
    interval,
    sourceRef: { kind: 'GitRepository', ...source },
    git: { commit: { author: { name: 'flux', email: 'flux@example.com' } } },
    update: { strategy: 'Setters', path },
  };
}

export function policySpec(repository: string): Fields {
  return { imageRepositoryRef: { name: repository }, policy: { semver: { range: '>=1.0.0' } } };
}

export function gitSpec(url: string): Fields {
  return { url, interval: '1m', timeout: '60s', ref: { branch: 'main' } };
}

export function kustomizationSpec(source: string, path: string): Fields {
  return { interval: '10m', prune: true, path, sourceRef: { kind: 'GitRepository', name: source } };
}

export function revisionOf(commit: string): string {
  return `main@sha1:${commit}`;
}

export function artifactOf(
  source: Ref,
  commit: string,
  lastUpdateTime: string,
  digest = `sha256:${commit.padEnd(64, '0')}`,
): Fields {
  const path = `gitrepository/${keyOf(source)}/${commit}.tar.gz`;
  return {
    revision: revisionOf(commit),
    lastUpdateTime,
    path,
    url: `http://127.0.0.1:1/${path}`,
    digest,
  };
}
