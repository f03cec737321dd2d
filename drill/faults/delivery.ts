// Faults in a GitRepository and in a Kustomization.
import { all, appliedWithoutEffect, automated, committed, failing, suspended } from './evidence';
import type { Fault, Step } from './fault';
import { commit, fetchSources, refuseGit, release, set, suspend } from './steps';

const pinSource: Step = async (fleet) => {
  const head = await fleet.repository.onServer('rev-parse', 'main');
  await commit(set('source', { 'spec.ref': { commit: head } }))(fleet);
};

export const SOURCE_FAULTS: Fault[] = [
  {
    name: 'source-fails-with-no-tag-waiting',
    layouts: ['overlays'],
    breaks: [refuseGit({ service: 'git-upload-pack', status: 401 }), fetchSources],
    evidence: failing('source', /authentication required/),
    finding: 'source-failing/git-auth',
    affects: 'source',
  },
  {
    name: 'source-follows-missing-branch',
    layouts: ['plain'],
    target: 'prod',
    breaks: [commit(set('source', { 'spec.ref.branch': 'mian' })), release],
    evidence: all(failing('source', /couldn't find remote ref/), committed),
    finding: 'source-failing/git-ref-missing',
    affects: 'source',
    mentions: ['mian'],
  },
  {
    name: 'source-pinned-to-commit',
    layouts: ['plain', 'review'],
    breaks: [pinSource, release],
    evidence: all(automated, committed),
    finding: 'update-not-deployed/source-pinned',
    affects: 'source',
    mentions: ['\\bmain\\b'],
  },
  {
    name: 'source-suspended',
    layouts: ['plain'],
    breaks: [suspend('source'), release],
    evidence: all(suspended('source'), committed),
    finding: 'suspended',
    affects: 'source',
    isHold: true,
  },
];

export const KUSTOMIZATION_FAULTS: Fault[] = [
  {
    name: 'overlay-lists-missing-file',
    layouts: ['review'],
    breaks: [commit(set('overlay', { 'resources.0': '../base/service.yaml' })), release],
    evidence: all(failing('kustomization', /service\.yaml/), committed),
    finding: 'kustomization-failing',
    affects: 'overlay',
    mentions: ['service\\.yaml'],
  },
  {
    // This Kustomization also applies the image objects, which gives its failure a different code.
    name: 'overlay-with-image-objects-broken',
    layouts: ['overlays'],
    breaks: [commit(set('overlay', { patches: [{ path: 'replicas.yaml' }] })), release],
    evidence: all(failing('kustomization', /replicas\.yaml/), committed),
    finding: 'owner-failing',
    affects: 'overlay',
    mentions: ['replicas\\.yaml'],
  },
  {
    name: 'immutable-field-changed',
    layouts: ['central'],
    target: 'prod',
    breaks: [
      commit(set('overlay', { labels: [{ pairs: { tier: 'web' }, includeSelectors: true }] })),
      release,
    ],
    evidence: all(failing('kustomization', /immutable/), committed),
    finding: 'kustomization-failing',
    affects: 'overlay',
    mentions: ['immutable'],
  },
  {
    name: 'kustomization-path-missing',
    layouts: ['helm-git'],
    breaks: [commit(set('kustomization', { 'spec.path': './apps/stage' })), release],
    evidence: all(failing('kustomization', /path not found/), committed),
    finding: 'kustomization-failing',
    affects: 'kustomization',
    mentions: ['apps/stage\\b'],
  },
  {
    name: 'service-account-forbidden',
    layouts: ['shared'],
    breaks: [commit(set('kustomization', { 'spec.serviceAccountName': 'deployer' })), release],
    evidence: all(failing('kustomization', /forbidden/i), committed),
    finding: 'kustomization-failing',
    affects: 'kustomization',
    mentions: ['deployer'],
  },
  {
    name: 'dependency-missing',
    layouts: ['central'],
    target: 'prod',
    breaks: [commit(set('kustomization', { 'spec.dependsOn': [{ name: 'database' }] })), release],
    evidence: all(failing('kustomization', /database/), committed),
    finding: 'kustomization-failing',
    affects: 'kustomization',
    mentions: ['database'],
  },
  {
    name: 'dependency-is-misspelt',
    isRepairTest: true,
    layouts: ['central'],
    target: 'prod',
    breaks: [commit(set('kustomization', { 'spec.dependsOn': [{ name: 'stagign' }] })), release],
    evidence: all(failing('kustomization', /stagign/), committed),
    finding: 'kustomization-failing',
    affects: 'kustomization',
    mentions: ['stagign'],
  },
  {
    name: 'dependency-failing',
    layouts: ['shared'],
    breaks: [
      commit(
        set(['kustomization', 'prod'], { 'spec.dependsOn': [{ name: 'staging' }] }),
        set('overlay', { resources: ['../base', 'ingress.yaml'] }),
      ),
      release,
    ],
    evidence: all(failing('kustomization', /ingress\.yaml/), (fleet) => fleet.hasCommitted('prod')),
    finding: 'kustomization-failing',
    affects: ['staging', 'prod'],
    mentions: ['ingress\\.yaml'],
  },
  {
    name: 'kustomization-suspended',
    layouts: ['shared'],
    target: 'prod',
    breaks: [suspend('kustomization'), release],
    evidence: all(suspended('kustomization'), committed),
    finding: 'suspended',
    affects: 'kustomization',
    isHold: true,
  },
  {
    name: 'workload-excluded-from-apply',
    layouts: ['plain'],
    breaks: [
      commit(
        set('workload', {
          'metadata.annotations': { 'kustomize.toolkit.fluxcd.io/ssa': 'IfNotPresent' },
        }),
      ),
      release,
    ],
    evidence: appliedWithoutEffect,
    finding: 'update-not-deployed/workload-behind',
    affects: 'workload',
    mentions: ['has the annotation kustomize.toolkit.fluxcd.io/ssa'],
  },
];
