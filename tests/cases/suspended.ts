import type { Case } from '../support/cases';
import { chain, manifestText } from '../support/chain';

const SUSPENDED = { spec: { suspend: true } };
const APPLIED_BY_APPS = {
  'kustomize.toolkit.fluxcd.io/name': 'apps',
  'kustomize.toolkit.fluxcd.io/namespace': 'apps',
};

export const suspendedCases: Case[] = [
  {
    name: 'an automation suspended for weeks is info, and no stall',
    objects: (b) => [
      ...b.flux(),
      b.repository(),
      b.policy(),
      b.automation('web', { ...SUSPENDED, ran: '20d', requested: '2d' }),
    ],
    expected: ['info suspended web'],
    says: ['1 app', 'flux resume image update web -n apps'],
  },
  {
    name: 'a repository suspended for weeks is info, and no stall',
    objects: (b) => [...b.flux(), b.repository('web', { ...SUSPENDED, scanned: '20d' })],
    expected: ['info suspended web'],
  },
  {
    name: 'a suspended policy still has its tag written',
    versions: ['2.8'],
    objects: (b) => [...b.flux(), b.repository(), b.policy('web', SUSPENDED)],
    expected: ['info suspended web'],
    says: ['keep committing'],
  },
  {
    name: 'every suspended object between the commit and the release is reported',
    objects: (b) => [
      ...b.flux(),
      b.automation(),
      b.repository(),
      b.git('config', SUSPENDED),
      b.git('over-https', { spec: { suspend: true, url: 'https://git.example.com/config' } }),
      b.kustomization('apps', SUSPENDED),
      b.helmRelease('chart', { ...SUSPENDED, labels: APPLIED_BY_APPS }),
      b.receiver('registry', SUSPENDED),
    ],
    expected: ['config', 'over-https', 'apps', 'chart', 'registry'].map(
      (name) => `info suspended ${name}`,
    ),
  },
  {
    name: "an overlay that includes the automation's folder from outside its own path",
    objects: (b) => [
      ...chain(b),
      b.kustomization('overlay', { spec: { suspend: true, path: './overlays/eu' } }),
    ],
    files: {
      'apps/web/web.yaml': manifestText(),
      'overlays/eu/kustomization.yaml': 'resources: [../../apps/web]',
    },
    expected: ['info suspended overlay'],
  },
  {
    name: "quiet for what no image update passes through, such as another cluster's tree",
    objects: (b) => [
      ...b.flux(),
      b.automation(),
      b.git('unrelated', SUSPENDED),
      b.kustomization('other-cluster', { spec: { suspend: true, path: './apps-staging' } }),
      b.helmRelease('by-hand', SUSPENDED),
      b.receiver('registry', SUSPENDED),
    ],
    expected: [],
  },
];
