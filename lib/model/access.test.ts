import { describe, expect, it } from 'vitest';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { NOW, parseAll } from '@/tests/support/cases';
import { builderFor, type Build } from '@/tests/support/manifests';
import { findUpstreamAutomations } from './chain';
import { findCheckoutSource } from './delivery';
import { gitSourceOf, policiesFedBy, repositoryOf } from './links';
import type { Manifest } from './parse/common';
import { all, find } from './snapshot';
import { resolveSourceChain } from './source-chain';

const b = builderFor('2.8', () => NOW);
const FLAG = { args: ['--no-cross-namespace-refs=true'] };
const DENIED = { reason: 'AccessDenied', message: 'access denied', stalled: true };
const snapshotOf = (...manifests: Manifest[]) => buildDumpSnapshot(parseAll(manifests), NOW);

describe("a policy that names another namespace's image repository", () => {
  type Given = { labels?: object; policy?: Parameters<Build['policy']>[1]; reflector?: object };
  const BY_NAME = { 'kubernetes.io/metadata.name': 'apps' };
  const BY_TEAM = { team: 'web' };
  const failing = (message: string, observedGeneration: number) => ({
    failure: { reason: 'Failure', message },
    status: {
      conditions: [
        { type: 'Ready', status: 'False', reason: 'Failure', message, observedGeneration },
      ],
    },
  });

  it.each<[string, Given, boolean]>([
    ['has no accessFrom', {}, false],
    ['allows every namespace', { labels: {}, policy: { status: false } }, true],
    ['allows its namespace by name', { labels: BY_NAME, policy: { status: false } }, true],
    [
      'allows only another namespace',
      { labels: { 'kubernetes.io/metadata.name': 'other' } },
      false,
    ],
    [
      'allows its namespace, under --no-cross-namespace-refs',
      { labels: BY_NAME, reflector: FLAG },
      false,
    ],
    [
      'allows its namespace, but Flux denies access',
      { labels: BY_NAME, policy: { failure: DENIED } },
      false,
    ],
    [
      'selects namespaces by label, when the policy is suspended',
      { labels: BY_TEAM, policy: { spec: { suspend: true } } },
      false,
    ],
    [
      'selects namespaces by label, when the policy was just edited',
      { labels: BY_TEAM, policy: { edited: true } },
      false,
    ],
    ['selects namespaces by label, when the policy has selected a tag', { labels: BY_TEAM }, true],
    [
      'selects namespaces by label, when the policy has no status',
      { labels: BY_TEAM, policy: { status: false } },
      false,
    ],
    [
      'selects namespaces by label, when the policy found no matching tag',
      { labels: BY_TEAM, policy: failing('no tag', 1) },
      true,
    ],
    [
      'selects namespaces by label, when the failure is for an older spec',
      { labels: BY_TEAM, policy: failing('no tag', 0) },
      false,
    ],
    [
      'selects namespaces by label, when the policy did not find it',
      { labels: BY_TEAM, policy: failing('not found', 1) },
      false,
    ],
  ])('which %s', (_, { labels, policy, reflector }, isLinked) => {
    const accessFrom = labels && { namespaceSelectors: [{ matchLabels: labels }] };
    const snapshot = snapshotOf(
      ...b.flux({}, reflector),
      b.repository('web', { namespace: 'shared', spec: { accessFrom } }),
      b.policy('web', {
        ...policy,
        spec: { ...policy?.spec, imageRepositoryRef: { namespace: 'shared', name: 'web' } },
      }),
    );
    const [repository] = all(snapshot, 'ImageRepository');
    expect(repositoryOf(snapshot, all(snapshot, 'ImagePolicy')[0]!)).toBe(
      isLinked ? repository : null,
    );
    expect(policiesFedBy(snapshot, repository!)).toHaveLength(Number(isLinked));
  });
});

describe("an automation that names another namespace's Git repository", () => {
  const sourceRef = { kind: 'GitRepository', namespace: 'shared', name: 'config' };
  const SHARDED = { args: [...FLAG.args, '--watch-label-selector=!shard'] };

  it.each([
    ['by default', {}, {}, true],
    ['under --no-cross-namespace-refs', FLAG, {}, false],
    ['when Flux denies it', {}, { failure: DENIED }, false],
    [
      'when its label hides it from a controller with that flag',
      SHARDED,
      { labels: { shard: 'none' } },
      false,
    ],
  ])('%s', (_, controller, automation, isLinked) => {
    const snapshot = snapshotOf(
      ...b.flux(controller),
      b.git('config', { namespace: 'shared' }),
      b.automation('web', { ...automation, spec: { sourceRef } }),
    );
    const source = find(snapshot, 'GitRepository', sourceRef)!;
    const [own] = all(snapshot, 'ImageUpdateAutomation');
    expect([gitSourceOf(snapshot, own!), findCheckoutSource(snapshot, own!)]).toEqual(
      Array(2).fill(isLinked ? source : null),
    );
    expect(findUpstreamAutomations(snapshot, source)).toHaveLength(Number(isLinked));
  });

  it('is denied under --no-cross-namespace-refs for a Kustomization too', () => {
    const snapshot = snapshotOf(
      ...b.controller('kustomize-controller', FLAG),
      b.git('config', { namespace: 'shared' }),
      b.kustomization('apps', { spec: { sourceRef } }),
    );
    expect(resolveSourceChain(snapshot, all(snapshot, 'Kustomization')[0]!).source).toBeNull();
  });
});
