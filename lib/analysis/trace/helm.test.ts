import { expect, it } from 'vitest';
import { buildCondition } from '@/lib/demo/flux-builders';
import type { AppPod } from '@/lib/model/workloads';
import { plainFinding } from '@/lib/model/rich-finding';
import { NOW, parseAll, reportOn } from '@/tests/support/cases';
import { chain, IMAGE, ownedBy, workload } from '@/tests/support/chain';
import { appPod } from '@/tests/support/delivery';
import { markersOf, type Files } from '@/tests/support/files';
import { builderFor, type Build } from '@/tests/support/manifests';
import { TAG_MARKER } from '@/tests/support/overlays';
import { Watched } from '@/tests/support/watched';

const b = builderFor('2.8', () => NOW);
const releaseText = (tag: string) =>
  `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: web\nspec:\n  values:\n    image:\n      tag: ${tag}\n`;
const MARKED = { 'apps/web/release.yaml': releaseText(`1.1.0 ${TAG_MARKER}`) };
const CHART_IN_GIT = {
  spec: { chart: './apps/chart', sourceRef: { kind: 'GitRepository', name: 'config' } },
};
const BY_HELM = ownedBy('web', 'helm');

const release = (build: Build, tag: string | null, status = {}) =>
  build.helmRelease('web', {
    labels: ownedBy('apps'),
    spec: { chart: CHART_IN_GIT, values: { password: 'hunter2', ...(tag && { image: { tag } }) } },
    status,
  });

const owning = (manager: string, field: string) => ({
  manager,
  fieldsV1: {
    'f:spec': {
      'f:template': { 'f:spec': { 'f:containers': { 'k:{"name":"main"}': { [field]: {} } } } },
    },
  },
});

async function diagnose(files: Files, tag: string | null, metadata = {}) {
  const outdated = workload({ labels: BY_HELM, image: `${IMAGE}:1.0.0` });
  Object.assign(outdated.metadata, metadata);
  const objects = [...chain(b, { selected: '45s', workload: false }), release(b, tag), outdated];
  const { findings } = reportOn(objects, NOW, await markersOf(files));
  return findings.filter(({ code }) => code === 'update-not-deployed');
}

it.each<[string, string, Files, string | null, object?]>([
  ['value-unused', 'under the key image.tag', MARKED, '1.1.0'],
  [
    'changed-by-hand',
    'by kubectl-set',
    MARKED,
    '1.1.0',
    { managedFields: [owning('helm-controller', 'f:name'), owning('kubectl-set', 'f:image')] },
  ],
  [
    'value-unused',
    'does not read that key',
    MARKED,
    '1.1.0',
    { managedFields: [owning('helm-controller', 'f:image'), owning('kubectl-set', 'f:env')] },
  ],
  [
    'chart-not-packaged',
    'apps/chart/values.yaml:2 is part of the Helm chart',
    {
      'apps/web/release.yaml': 'kind: HelmRelease\n',
      'apps/chart/values.yaml': `image:\n  tag: 1.1.0 ${TAG_MARKER}\n`,
    },
    null,
  ],
  [
    'workload-behind',
    'apps/web/patch.yaml:8 sets the old tag, and overrides the marked line at apps/web/release.yaml:8',
    { ...MARKED, 'apps/web/patch.yaml': releaseText('1.0.0') },
    '1.0.0',
  ],
  [
    'workload-behind',
    'because it has the annotation kustomize.toolkit.fluxcd.io/reconcile: disabled.',
    MARKED,
    '1.1.0',
    { annotations: { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' } },
  ],
])('reports %s within a minute: %s', async (cause, words, files, tag, metadata) => {
  expect(await diagnose(files, tag, metadata)).toMatchObject([
    { cause, summary: expect.stringContaining(words) },
  ]);
});

it('does not advise removing the value that the chart really reads', async () => {
  const values = { image: { tag: '1.0.0', version: '1.1.0' } };
  const objects = [
    ...chain(b, { selected: '45s', workload: { labels: BY_HELM, image: `${IMAGE}:1.0.0` } }),
    b.helmRelease('web', { labels: ownedBy('apps'), spec: { values } }),
  ];
  const files = {
    'apps/web/release.yaml': `${releaseText('1.0.0')}      version: 1.1.0 ${TAG_MARKER}\n`,
  };
  const { findings } = reportOn(objects, NOW, await markersOf(files));
  expect(findings.find(({ cause }) => cause === 'value-unused')!.fix.text).toMatch(
    /^Add .* to the end of the line that sets image.tag, at apps\/web\/release.yaml:8\./,
  );
});

it('names an annotation in Git that stops Flux from updating the marked object', async () => {
  const annotated = MARKED['apps/web/release.yaml'].replace(
    'spec:',
    '  annotations:\n    kustomize.toolkit.fluxcd.io/ssa: IfNotPresent\nspec:',
  );
  expect(await diagnose({ 'apps/web/release.yaml': annotated }, '1.0.0')).toMatchObject([
    {
      summary: expect.stringContaining(
        'its manifest in apps/web/release.yaml has the annotation kustomize.toolkit.fluxcd.io/ssa: IfNotPresent.',
      ),
      title: 'Flux is told not to update the workload',
    },
  ]);
});

it.each([
  [
    'ValuesError',
    "could not resolve ConfigMap chart values reference 'apps/extra' with key 'values.yaml': configmaps \"extra\" not found",
    {},
  ],
  ['DependencyNotReady', "unable to get 'apps/db' dependency", { dependsOn: [{ name: 'db' }] }],
])('warns of %s before a tag has to wait for the release', (reason, message, spec) => {
  const conditions = [buildCondition('Ready', 'False', reason, message, b.ago('45s'))];
  const causesWith = (labels: Record<string, string>) =>
    reportOn([
      ...chain(b, { workload: { labels } }),
      b.helmRelease('web', { labels: ownedBy('apps'), spec, status: { conditions } }),
    ])
      .findings.filter(({ severity }) => severity !== 'info')
      .map(({ cause }) => cause);
  expect([causesWith(BY_HELM), causesWith(ownedBy('apps'))]).toEqual([['cannot-start'], []]);
});

it('keeps only the values that may be a tag', () => {
  expect(parseAll([release(b, '1.1.0')])).toMatchObject([
    { tagValues: [{ path: 'image.tag', value: '1.1.0' }] },
  ]);
});

const failedWith = (build: Build, error: string) => ({
  upgradeFailures: 1,
  conditions: [
    buildCondition(
      'Ready',
      'False',
      'RollbackSucceeded',
      'Helm rollback to previous release succeeded',
      build.ago('0'),
    ),
    buildCondition(
      'Released',
      'False',
      'UpgradeFailed',
      `Helm upgrade failed for release apps/web with chart web@1.0.0: ${error}`,
      build.ago('0'),
    ),
  ],
});

it('shows the reason at the end of a long upgrade error, not the rollback', () => {
  const patch = JSON.stringify(JSON.stringify({ spec: 'x'.repeat(2000) }));
  const error = `cannot patch "web": Invalid value: ${patch}: cannot unmarshal string into replicas\n\nLast Helm logs:\n\npreparing upgrade`;
  const { findings } = reportOn([
    ...chain(b, { selected: '45s', workload: { labels: BY_HELM, image: `${IMAGE}:1.0.0` } }),
    release(b, '1.1.0', failedWith(b, error)),
  ]);
  expect(findings.find(({ cause }) => cause === 'apply-failing')!.summary).toContain(
    'failed: cannot patch "web": Invalid value: "…": cannot unmarshal string into replicas. Helm has rolled the release back.',
  );
});

it('names the crash that made Helm roll back, after its pods are gone', () => {
  const lab = new Watched('2.8', (build) => [
    ...chain(build, { tag: '1.0.0', tags: ['1.0.0'], workload: { labels: BY_HELM } }),
    release(build, '1.0.0'),
  ]);
  const crashing = parseAll([
    appPod('1.1.0', { waiting: { reason: 'CrashLoopBackOff' } }, { restartCount: 1 }),
  ]) as AppPod[];
  lab.pods = new Map([['AppDeployment/apps/web', crashing]]);
  const rolling = { labels: BY_HELM, status: { replicas: 3, updatedReplicas: 1 } };
  lab.put(...chain(lab.build, { selected: '0', workload: rolling }), release(lab.build, '1.1.0'));
  lab.pass('40s');
  lab.pods = new Map();
  lab.put(
    release(lab.build, '1.1.0', failedWith(lab.build, 'context deadline exceeded')),
    workload({ labels: BY_HELM, image: `${IMAGE}:1.0.0` }),
  );
  lab.pass('5s');
  const finding = plainFinding(
    lab.current.findings.find(({ code }) => code === 'update-not-deployed')!,
  );
  expect(finding.summary).toMatch(
    /context deadline exceeded\. The new pod keeps crashing: CrashLoopBackOff/,
  );
  expect(finding.fix.text).toContain('pin the policy to 1.0.0');
});
