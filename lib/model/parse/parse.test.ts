import { describe, expect, it } from 'vitest';
import { fluxCommand } from '@/lib/model/commands';
import { isLegacyAutomation } from '@/lib/model/controllers';
import { canonicalGitUrl } from '@/lib/model/hosts';
import { kindOf } from '@/lib/model/kinds';
import { parseObject } from '@/lib/model/parse';
import { all } from '@/lib/model/snapshot';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { formatTime, HOUR } from '@/lib/text/time';
import { NOW, parseAll } from '@/tests/support/cases';
import { builderFor, type FluxVersion } from '@/tests/support/manifests';
import { parseRequestTime } from './common';

const b = builderFor('2.8', () => NOW);

function deployment(name: string, container: object, labels = {}) {
  return parseObject('Deployment', {
    metadata: { name, namespace: 'gitops', labels },
    spec: { template: { spec: { containers: [container] } } },
  });
}

describe('controllers', () => {
  it('reads flags in both spellings, with variables filled in and the last one winning', () => {
    const args = [
      '--concurrent=2',
      '--concurrent',
      '$(WORKERS)',
      '--max-retry-delay=1h',
      '--watch-all-namespaces=false',
      '--enable-leader-election',
      '--log-level=info',
    ];
    const container = {
      image: 'mirror.example.com:5000/image-automation-controller:v0.37.1@sha256:abc',
      args,
      env: [{ name: 'WORKERS', value: '12' }],
    };
    expect(deployment('anything', container)).toMatchObject({
      controller: 'image-automation-controller',
      version: '0.37.1',
      watchNamespace: 'gitops',
      flags: { concurrent: 12, maxRetryDelay: HOUR, leaderElection: true },
    });
  });

  it('recognises a controller with a renamed image by its labels, and keeps none of its environment', () => {
    const labels = {
      'app.kubernetes.io/part-of': 'flux',
      'app.kubernetes.io/component': 'source-controller',
    };
    const controller = deployment(
      'sc',
      { image: 'vendor/build@sha256:abc', env: [{ name: 'TOKEN', value: 's3cret' }] },
      labels,
    );
    expect(controller).toMatchObject({
      controller: 'source-controller',
      version: null,
      flags: { concurrent: 2 },
    });
    expect(JSON.stringify(controller)).not.toContain('s3cret');
  });

  it("treats other projects' controllers as ordinary workloads", () => {
    expect(
      deployment('helm-controller', {
        name: 'helm-controller',
        image: 'rancher/helm-controller:v0.15.0',
      }),
    ).toMatchObject({ kind: 'AppDeployment' });
    expect(deployment('web', { image: 'nginx' })).toMatchObject({ kind: 'AppDeployment' });
  });

  it.each([
    ['2.2', 'v0.37.1', true],
    ['2.2', 'v0.38.0', false],
    ['2.2', 'latest', true],
    ['2.2', 'v2.2.3', true],
    ['2.4', 'latest', false],
    ['2.8', 'v1.1.0', false],
  ])(
    'detects legacy automations from Flux %s objects and image tag %s',
    (version, tag, expected) => {
      const [controller] = b.controller('image-automation-controller');
      const retagged = JSON.parse(JSON.stringify(controller).replace('v1.1.0', tag));
      const snapshot = buildDumpSnapshot(
        parseAll([retagged, builderFor(version as FluxVersion, () => NOW).automation()]),
        NOW,
      );
      expect(isLegacyAutomation(snapshot, all(snapshot, 'ImageUpdateAutomation')[0]!)).toBe(
        expected,
      );
    },
  );
});

it.each([
  [{ latestImage: 'host:5000/app:1.0.0' }],
  [{ latestRef: { name: 'host:5000/app', tag: '1.0.0' } }],
  [{ latestRef: { name: 'host', tag: '5000/app:1.0.0' } }],
])('reads the same image from %j', (status) => {
  expect(parseObject('ImagePolicy', { metadata: { name: 'app' }, status })).toMatchObject({
    selected: { name: 'host:5000/app', tag: '1.0.0' },
  });
});

it.each([
  ['2026-03-10T13:00:00.123456789+01:00', NOW + 123],
  ['2026-03-10 12:00:00.6 +0000 UTC m=+12.3', NOW + 600],
  [String(NOW / 1000), NOW],
  ['please', null],
])('reads the time from the request token %s', (token, expected) => {
  expect(parseRequestTime(token)).toBe(expected);
});

describe('managedFields', () => {
  const entry = (manager: string, age: number, fieldsV1: object, subresource?: string) => ({
    manager,
    subresource,
    time: formatTime(NOW - age),
    fieldsV1,
  });
  const SUSPEND = { 'f:spec': { 'f:suspend': {} } };
  const parse = (managedFields: object[], annotations = {}) =>
    parseObject('ImageRepository', {
      metadata: { name: 'web', managedFields, annotations },
      spec: { suspend: true },
    });

  it('uses managedFields for the time of a request whose token is not a timestamp', () => {
    const owned = {
      'f:metadata': { 'f:annotations': { 'f:reconcile.fluxcd.io/requestedAt': {} } },
    };
    expect(
      parse([entry('kubectl', HOUR, owned)], { 'reconcile.fluxcd.io/requestedAt': 'please' }),
    ).toMatchObject({ request: { at: NOW - HOUR } });
  });

  it('ignores a spec time that is older than the last status write', () => {
    expect(
      parse([entry('kubectl', 2 * HOUR, SUSPEND), entry('controller', HOUR, {}, 'status')]),
    ).toMatchObject({ specChangedAt: null });
  });

  it('shows that Git declares the suspension, unless the object opts out', () => {
    const applied = [entry('kustomize-controller', 0, SUSPEND)];
    expect(parse(applied)).toMatchObject({ suspendDeclaredBy: 'kustomize-controller' });
    expect(parse(applied, { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' })).toMatchObject({
      suspendDeclaredBy: null,
    });
  });

  it("does not explain someone else's suspension with an old reason", () => {
    expect(
      parse(
        [
          entry('flux', 0, SUSPEND),
          entry('tagtrail', 0, {
            'f:metadata': { 'f:annotations': { 'f:tagtrail.dev/suspend-reason': {} } },
          }),
        ],
        { 'tagtrail.dev/suspend-reason': 'old' },
      ),
    ).toMatchObject({ suspension: { reason: null, by: 'flux' } });
  });
});

it('keeps no credential or webhook path', () => {
  const path = `/hook/${'ab'.repeat(32)}`;
  const failure = { reason: 'Failed', message: `https://bot:s3cret@git.example.com ${path}` };
  const objects = parseAll([
    b.git('config', { spec: { url: 'https://bot:s3cret@git.example.com/a.git' } }),
    b.repository('web', { spec: { image: 'bot:s3cret@registry.example.com/web' } }),
    b.receiver('registry', { failure, status: { webhookPath: path } }),
    b.automation('web', { failure }),
    b.event(b.automation(), 'Warning', failure.message, '0'),
  ]);
  expect(objects).toHaveLength(5);
  expect(JSON.stringify(objects)).not.toMatch(/s3cret|abab/);
});

it("does not mistake another project's kind for Flux's", () => {
  expect(kindOf('kustomize.config.k8s.io/v1beta1', 'Kustomization')).toBeNull();
});

it('sees one repository in every spelling of its URL', () => {
  const spellings = [
    'ssh://git@Git.example.com:22/acme/config.git',
    'https://***@git.example.com/acme/config/',
    'git@git.example.com:acme/config.git',
  ];
  expect(new Set(spellings.map(canonicalGitUrl))).toEqual(new Set(['git.example.com/acme/config']));
});

it('quotes shell metacharacters in a suggested command', () => {
  expect(
    fluxCommand({ context: "it's; prod" }, 'resume', {
      kind: 'GitRepository',
      namespace: 'apps',
      name: 'config',
    }),
  ).toBe("flux resume source git config -n apps --context 'it'\\''s; prod'");
});
