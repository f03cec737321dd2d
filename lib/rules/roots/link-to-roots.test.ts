import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { buildCondition } from '@/lib/demo/flux-builders';
import { SEVERITIES } from '@/lib/model/finding';
import type { RichFinding } from '@/lib/model/rich-finding';
import { NOW, reportOn } from '@/tests/support/cases';
import { chain, manifestText, ownedBy, stoppedAt, workload } from '@/tests/support/chain';
import { failedRelease, faultsIn, twoApps } from '@/tests/support/faults';
import { markersOf, type Files } from '@/tests/support/files';
import { annotated } from '@/tests/support/fleet';
import { builderFor, distinct, type Manifest } from '@/tests/support/manifests';
import { podOf } from '@/tests/support/pods';
import { foldSymptoms } from './fold';
import { linkToRoots } from './link-to-roots';

const b = builderFor('2.8', () => NOW);
const findingsOf = async (objects: Manifest[], files?: Files) =>
  reportOn(objects, NOW, files && (await markersOf(files))).findings;

const failure = (reason: string, message: string) => ({ failure: { reason, message } });
const gitError = (text: string) => failure('GitOperationFailed', `unable to clone: ${text}`);
const REFUSED = gitError('dial tcp 127.0.0.1:22: connect: connection refused');
const DENIED = gitError('authentication required');
const UNBUILT = failure('BuildFailed', 'kustomize build failed: duplicate resource');
const WAITING = failure('DependencyNotReady', "dependency 'apps/infra' is not ready");
const scan = (name: string, error: string, spec = {}) =>
  b.repository(name, { ...failure('ReadOperationFailed', error), spec });
const withSecret = (name: string) => ({ secretRef: { name } });
const STUCK = {
  status: {
    updatedReplicas: 1,
    conditions: [
      buildCondition('Progressing', 'False', 'ProgressDeadlineExceeded', 'timed out', b.ago('30m')),
    ],
  },
};
const marked = (name: string, policy = name) =>
  manifestText('1.1.0', `# {"$imagepolicy": "apps:${policy}"}`).replace(
    /(name: |\/)web\b/g,
    `$1${name}`,
  );
const ownedPolicy = { policy: { labels: ownedBy('apps') } };

type Example = [name: string, objects: Manifest[], faults: Record<string, string[]>, files?: Files];

const ONE_FAULT: Example[] = [
  [
    'a pinned source',
    twoApps(
      b,
      stoppedAt('fetched', {
        git: { spec: { ref: { commit: 'a'.repeat(40) } } },
        automation: { spec: { git: { checkout: { ref: { branch: 'main' } } } } },
      }),
    ),
    { 'update-not-deployed/source-pinned api': ['update-not-deployed/source-pinned web'] },
  ],
  [
    'an automation that ignores correct markers',
    twoApps(b, stoppedAt('committed')),
    { 'update-not-deployed/not-committed api': ['update-not-deployed/not-committed web'] },
  ],
  [
    'a failing source, with its automation and the tags that wait for it',
    [
      ...twoApps(b, stoppedAt('fetched', { git: DENIED })),
      b.automation('other', { ...DENIED, spec: { update: { path: './infra' } } }),
    ],
    {
      'source-failing/git-auth config': [
        'automation-failing/git-auth other',
        'update-not-deployed/source-behind api',
        'update-not-deployed/source-behind web',
      ],
    },
  ],
  [
    'a source that has never been fetched, with its Kustomization',
    chain(b, {
      git: DENIED,
      kustomization: {
        ...failure('ArtifactFailed', 'Source artifact not found, retrying in 30s'),
        applied: 'd'.repeat(40),
      },
    }),
    { 'source-failing/git-auth config': ['kustomization-failing apps'] },
  ],
  [
    'a Git host that is down',
    [
      ...chain(b, { git: REFUSED, automation: REFUSED }),
      b.git('other'),
      b.automation('other', {
        ...gitError('context deadline exceeded'),
        spec: { sourceRef: { kind: 'GitRepository', name: 'other' } },
      }),
    ],
    {
      'source-failing/git-network config': [
        'automation-failing/git-network web',
        'automation-failing/git-timeout other',
      ],
    },
  ],
  [
    'a registry that is down',
    [...b.flux(), scan('api', 'connection refused'), scan('web', 'context deadline exceeded')],
    { 'scan-failing/registry-network api': ['scan-failing/registry-timeout web'] },
  ],
  [
    'a scan that has never succeeded, with its policy',
    chain(b, {
      tags: [],
      repository: failure('ReadOperationFailed', 'UNAUTHORIZED: authentication required'),
      policy: failure('Failure', 'unable to determine latest version from provided list'),
    }),
    { 'scan-failing/registry-auth web': ['policy-failing/no-matching-tag web'] },
  ],
  [
    'a failing Kustomization, with the one that depends on it and the tags that wait for that',
    [
      ...twoApps(
        b,
        stoppedAt('applied', {
          kustomization: { ...WAITING, spec: { dependsOn: [{ name: 'infra' }] } },
        }),
      ),
      b.kustomization('infra', { ...UNBUILT, spec: { path: './infra' } }),
      b.automation('other', { labels: ownedBy('infra'), spec: { update: { path: './infra' } } }),
    ],
    {
      'owner-failing infra': [
        'kustomization-failing apps',
        'update-not-deployed/apply-failing api',
        'update-not-deployed/apply-failing web',
      ],
    },
  ],
  [
    'a policy that the cluster refuses to create, with its marker',
    chain(b, {
      ...ownedPolicy,
      kustomization: failure(
        'ReconciliationFailed',
        'ImagePolicy/apps/api dry-run failed: no matches for kind "ImagePolicy" in version "image.toolkit.fluxcd.io/v1alpha2"',
      ),
    }),
    { 'owner-failing apps': ['marker-problem/unknown-policy config'] },
    { 'apps/web/web.yaml': marked('web'), 'apps/web/api.yaml': marked('api') },
  ],
  [
    'a Helm release that has given up on a tag',
    failedRelease(b, true),
    { 'update-not-deployed/apply-failing web': ['helm-release-stuck/retries-exhausted web'] },
  ],
  [
    'one tag that fails in two environments',
    [
      ...chain(b, { workload: { ...STUCK, namespace: 'shop-staging' } }),
      workload({ ...STUCK, namespace: 'shop-prod' }),
    ],
    { 'update-not-deployed/rollout-stuck web': ['update-not-deployed/rollout-stuck web'] },
  ],
  [
    'a controller that crashes, with the automations that it no longer runs',
    (() => {
      const [deployment] = b.controller('image-automation-controller', { unavailable: '1h' });
      const ended = { reason: 'OOMKilled', exitCode: 137, ago: '1m' };
      return [
        ...b.flux(),
        deployment,
        podOf(b, deployment, { waiting: 'CrashLoopBackOff', restarts: 9, ended }),
        b.automation('web', { ran: '1h' }),
      ];
    })(),
    {
      'controller-restarting/oom-killed image-automation-controller': [
        'automation-stalled/controller-down web',
        'controller-down/unavailable image-automation-controller',
      ],
    },
  ],
  [
    'a deleted automation, with the policies that it read',
    twoApps(b, stoppedAt('committed', { automation: false })).concat(
      b.automation('far', {
        namespace: 'far',
        spec: { sourceRef: { kind: 'GitRepository', name: 'config', namespace: 'apps' } },
      }),
    ),
    { 'policy-orphaned/namespace api': ['policy-orphaned/namespace web'] },
  ],
  [
    'a marker that names the wrong namespace',
    chain(b),
    { 'marker-problem/unknown-policy config': ['marker-problem/missing web'] },
    { 'apps/web/web.yaml': marked('web').replace('apps:web', 'flux-system:web') },
  ],
  [
    'a renamed policy, while a new commit is not applied yet',
    chain(b, { git: { fetched: '1m' }, kustomization: { applied: 'd'.repeat(40) } }),
    { 'marker-problem/unknown-policy config': ['marker-problem/missing web'] },
    { 'apps/web/web.yaml': marked('web', 'storefront') },
  ],
  [
    'a rate limit, with the short interval that causes it',
    [...b.flux(), scan('web', '429 Too Many Requests', { interval: '10s' })],
    { 'scan-failing/registry-rate-limit web': ['interval-too-short web'] },
  ],
];

const TWO_FAULTS: Example[] = [
  [
    'two scans with different credentials',
    [
      ...b.flux(),
      scan('api', 'UNAUTHORIZED', withSecret('a')),
      scan('web', 'UNAUTHORIZED', withSecret('b')),
    ],
    { 'scan-failing/registry-auth api': [], 'scan-failing/registry-auth web': [] },
  ],
  [
    'a failing scan, and a policy that rejects the tags of an earlier scan',
    chain(b, {
      repository: failure('ReadOperationFailed', 'connection refused'),
      policy: failure('Failure', 'unable to determine latest version from provided list'),
    }),
    { 'scan-failing/registry-network web': [], 'policy-failing/no-matching-tag web': [] },
  ],
  [
    'a failing source, and an automation whose push is refused',
    chain(b, { git: REFUSED, automation: gitError('GH006: Protected branch update failed') }),
    { 'source-failing/git-network config': [], 'automation-failing/git-branch-protected web': [] },
  ],
  [
    'a failing source, and a rollout that is stuck behind it',
    chain(b, { git: REFUSED, workload: STUCK }),
    { 'source-failing/git-network config': [], 'update-not-deployed/rollout-stuck web': [] },
  ],
  [
    'two apps whose rollouts are stuck',
    twoApps(b, { workload: STUCK }),
    { 'update-not-deployed/rollout-stuck api': [], 'update-not-deployed/rollout-stuck web': [] },
  ],
  [
    'a failing Kustomization, and a misspelt marker',
    chain(b, { kustomization: UNBUILT, automation: { labels: ownedBy('apps') } }),
    {
      'owner-failing apps': [],
      'marker-problem/unknown-policy config': ['marker-problem/missing web'],
    },
    { 'apps/web/web.yaml': marked('web', 'wbe') },
  ],
];

describe.each([
  ['one root', ONE_FAULT],
  ['two roots', TWO_FAULTS],
])('reports %s for', (_, examples) => {
  it.each(examples)('%s', async (...[, objects, faults, files]) => {
    const findings = await findingsOf(objects, files);
    expect(faultsIn(findings)).toEqual(faults);
    expect(await findingsOf(distinct(objects).reverse(), files)).toEqual(findings);
  });
});

it('reports a renamed folder once, and names the folder where the markers are now', async () => {
  const objects = twoApps(b, {
    automation: {
      ...failure(
        'UpdateFailed',
        'walking path for files: lstat /tmp/x/apps/prod: no such file or directory',
      ),
      spec: { update: { path: './apps/prod' } },
    },
    kustomization: { spec: { path: './apps/production' } },
  });
  const findings = await findingsOf(objects, {
    'apps/production/api/api.yaml': marked('api'),
    'apps/production/web.yaml': marked('web'),
  });
  expect(faultsIn(findings)).toEqual({
    'automation-failing/path-missing web': [
      'marker-problem/outside-path api',
      'marker-problem/outside-path web',
    ],
  });
  expect(findings[0]).toMatchObject({
    summary: expect.stringContaining('The folder ./apps/production has markers'),
    evidence: expect.arrayContaining([
      { label: 'Also affects', value: 'ImagePolicy apps/api and ImagePolicy apps/web' },
    ]),
    fix: { patch: { spec: { update: { path: './apps/production' } } } },
  });
});

it('reports a policy that was renamed without its marker once, and names both sides', async () => {
  const files = { 'apps/web/web.yaml': marked('web', 'storefront').replace('1.1.0', '1.0.0') };
  const findings = await findingsOf(chain(b, stoppedAt('committed')), files);
  expect(faultsIn(findings)).toEqual({
    'marker-problem/unknown-policy config': [
      'marker-problem/missing web',
      'update-not-deployed/not-committed web',
    ],
  });
  const root = findings.find(({ cause }) => cause === 'unknown-policy')!;
  expect(root.summary).toMatch(
    /apps\/storefront, which does not exist.*Did you mean policy apps\/web\? That policy exists/,
  );
  expect(root.fix.text).toContain('{"$imagepolicy": "apps:web"}');
});

it.each([
  ['names it', 'webs'],
  ['names another object', 'other'],
])(
  'suggests no other policy for one that is in Git, when the rejection %s',
  async (_, rejected) => {
    const kustomization = failure(
      'ReconciliationFailed',
      `ImagePolicy/apps/${rejected} dry-run failed: denied`,
    );
    const files = {
      'apps/web/web.yaml': marked('web'),
      'apps/web/webs.yaml': marked('web', 'webs'),
    };
    const describeMarker = async (objects: Manifest[], all: Files) => {
      const found = (await findingsOf(objects, all)).find(
        ({ cause }) => cause === 'unknown-policy',
      )!;
      return `${found.summary} ${found.fix.text}`;
    };
    expect(await describeMarker(chain(b, ownedPolicy), files)).toContain('Did you mean');
    const text = await describeMarker(chain(b, { ...ownedPolicy, kustomization }), {
      ...files,
      ...(rejected === 'other' && {
        'apps/web/policy.yaml': 'kind: ImagePolicy\nmetadata:\n  name: webs\n',
      }),
    });
    expect(text).toMatch(/The policy is in Git.*Leave this marker as it is/);
    expect(text).not.toContain('Did you mean');
  },
);

it('makes a root as severe as its worst symptom', async () => {
  const severityOfSource = async (automation = {}) =>
    (await findingsOf(chain(b, { git: DENIED, automation }))).find(
      ({ code }) => code === 'source-failing',
    )?.severity;
  expect([await severityOfSource(), await severityOfSource(DENIED)]).toEqual([
    'warning',
    'critical',
  ]);
});

it('does not hide a finding under one that was accepted', async () => {
  const accepted = annotated(scan('api', 'connection refused'), {
    'tagtrail.dev/accept': 'scan-failing',
  });
  expect(
    faultsIn(await findingsOf([...b.flux(), accepted, scan('web', 'connection refused')])),
  ).toEqual({
    'scan-failing/registry-network web': ['scan-failing/registry-network api'],
  });
});

it('leaves no chain, cycle, missing root or hidden warning, whatever the links and whichever findings are removed', () => {
  const keys = fc.subarray(['a', 'b', 'c', 'd']);
  const anyFinding = fc.record({
    severity: fc.constantFrom(...SEVERITIES),
    isAccepted: fc.boolean(),
    isKept: fc.boolean(),
    links: fc.record({ explains: keys, followsFrom: keys, shares: keys }),
  });
  fc.assert(
    fc.property(fc.array(anyFinding, { maxLength: 8 }), (given) => {
      const linked = linkToRoots(
        given.map(({ severity, isAccepted, links }, index) => ({
          links,
          finding: {
            id: `${index}`,
            code: `${index}`,
            severity,
            causedBy: null,
            object: { cluster: 'lab', kind: 'ImagePolicy', namespace: 'apps', name: 'web' },
            ...(isAccepted && { accepted: { reason: null } }),
          } as RichFinding,
        })),
      );
      for (const findings of [
        linked,
        foldSymptoms(linked.filter((_, index) => given[index]!.isKept)),
      ]) {
        faultsIn(findings);
        for (const { causedBy, severity, accepted } of findings.filter((each) => each.causedBy)) {
          const root = findings.find(({ id }) => id === causedBy)!;
          if (severity !== 'info') expect(given[Number(root.id)]!.severity).not.toBe('info');
          if (!accepted) expect(root.accepted).toBeUndefined();
        }
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
