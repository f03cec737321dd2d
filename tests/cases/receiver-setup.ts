import { createHash } from 'node:crypto';
import { CURRENT, type Case } from '../support/cases';
import type { Build, Manifest } from '../support/manifests';
import { counting, flat } from '../support/signals';
import { delivered, routed } from '../support/webhooks';

const IMAGE_API = 'image.toolkit.fluxcd.io/v1';
const WEB = { kind: 'ImageRepository', name: 'web' };
const GIT = { kind: 'GitRepository', name: 'config' };
const POLICY = { apiVersion: IMAGE_API, kind: 'ImagePolicy', name: 'web' };
const AUTOMATION = { apiVersion: IMAGE_API, kind: 'ImageUpdateAutomation', name: 'web' };
const UNCOVERED = 'info source-uncovered';
const NO_CROSSING = { args: ['--no-cross-namespace-refs=true'] };
const FOREIGN = { namespace: 'other', spec: { resources: [{ ...WEB, namespace: 'apps' }] } };

type Options = Partial<Case> & {
  receiver?: Parameters<Build['receiver']>[1];
  controller?: Parameters<typeof routed>[1];
  also?(b: Build): Manifest[];
};

function check(name: string, spec: object, expected: string[], options: Options = {}): Case {
  const { receiver, controller, also, ...rest } = options;
  return {
    name,
    versions: CURRENT,
    topic: 'receivers',
    objects: (b) => [
      ...routed(b, controller),
      b.receiver('registry', { spec, ...receiver }),
      ...(also?.(b) ?? []),
    ],
    expected: expected.map(
      (line) =>
        `${line.replace(' ', ' receiver-setup/')} ${line === UNCOVERED ? 'web' : 'registry'}`,
    ),
    ...rest,
  };
}

const github = (...events: string[]) => ({ type: 'github', events });
const policy = (spec = {}) => ({ also: (b: Build) => [b.policy('web', { spec })] });
const FOLLOWS_DIGEST = policy({ digestReflectionPolicy: 'Always', interval: '10m' });
const WITH_GIT = { also: (b: Build) => [delivered(b, b.git())] };
const answered = (status: number, perHour: number) => [
  { controller: 'image-automation-controller', span: '2h' },
  { controller: 'image-reflector-controller', span: '2h' },
  {
    controller: 'notification-controller',
    span: '2h',
    queue: String(status),
    values: { deliveries: perHour ? counting(perHour / 3600) : flat(40) },
  },
];

export const receiverSetupCases: Case[] = [
  check('quiet with no events, namespace or apiVersion, and a path-only type', {}, []),
  check(
    'a Receiver whose Secret is missing',
    { secretRef: { name: 'absent' } },
    ['critical receiver-not-ready', UNCOVERED],
    {
      receiver: {
        spec: { secretRef: { name: 'absent' } },
        failure: { reason: 'TokenNotFound', message: 'unable to read token from secret' },
      },
    },
  ),
  check('quiet about a Receiver that was just applied', {}, [], { receiver: { status: false } }),
  check('a suspended Receiver', { suspend: true }, ['warning receiver-suspended', UNCOVERED]),
  check(
    'a Receiver outside the watched namespace',
    {},
    ['critical receiver-unwatched', UNCOVERED],
    { controller: { args: ['--watch-all-namespaces=false'] } },
  ),
  check('an empty token', {}, ['critical token-empty'], {
    receiver: {
      status: { webhookPath: `/hook/${createHash('sha256').update('registryapps').digest('hex')}` },
    },
  }),
  check('quiet about generic-oidc, which has no token', {}, [], {
    versions: ['2.4'],
    controller: { tag: 'v1.4.0' },
    receiver: {
      spec: { type: 'generic-oidc', secretRef: undefined },
      status: { webhookPath: `/hook/${createHash('sha256').update('registryapps').digest('hex')}` },
    },
  }),
  check('gcr before its token was verified', { type: 'gcr' }, ['warning gcr-unverified'], {
    controller: { tag: 'v1.8.2' },
  }),
  check('quiet about gcr once its token is verified', { type: 'gcr' }, [], {
    controller: { tag: 'v1.8.3' },
  }),

  check('a target that does not exist', { resources: [WEB, { ...WEB, name: 'gone' }] }, [
    'critical target-missing',
  ]),
  check(
    'a policy with no apiVersion',
    { resources: [WEB, { ...POLICY, apiVersion: undefined }] },
    ['critical target-api-version-missing'],
    policy(),
  ),
  check(
    'a version that is no longer served',
    { resources: [{ ...WEB, apiVersion: `${IMAGE_API}beta1` }] },
    ['critical target-api-version-unserved', UNCOVERED],
  ),
  check(
    'a target in another namespace under the flag',
    {},
    ['critical target-cross-namespace', UNCOVERED],
    { receiver: FOREIGN, controller: NO_CROSSING },
  ),
  check('quiet about another namespace without the flag', {}, [], {
    receiver: FOREIGN,
  }),
  check('quiet about another namespace before Flux 2.5', {}, [], {
    receiver: FOREIGN,
    controller: { ...NO_CROSSING, tag: 'v1.4.0' },
  }),
  check('a bare wildcard', { resources: [{ ...WEB, name: '*' }] }, [
    'critical wildcard-without-labels',
    UNCOVERED,
  ]),
  check(
    'quiet about a wildcard with empty labels',
    { resources: [{ ...WEB, name: '*', matchLabels: {} }] },
    [],
  ),
  check(
    'a wildcard that matches nothing',
    { resources: [{ ...WEB, name: '*', matchLabels: { team: 'none' } }] },
    ['warning wildcard-matches-nothing', UNCOVERED],
  ),
  check('a suspended target', {}, ['warning target-suspended'], {
    also: (b) => [b.repository('web', { spec: { suspend: true } })],
  }),
  check(
    'a policy targeted without its repository',
    { resources: [POLICY] },
    ['warning target-downstream-only', UNCOVERED],
    policy(),
  ),
  check(
    'an automation targeted without its repository',
    { resources: [AUTOMATION] },
    ['warning target-downstream-only', UNCOVERED],
    {
      also: (b) => [
        b.policy(),
        b.automation(),
        b.kustomization('apps', {
          spec: { sourceRef: { kind: 'GitRepository', name: 'another' } },
        }),
      ],
    },
  ),
  check('quiet about a policy beside its repository', { resources: [WEB, POLICY] }, [], policy()),
  check(
    'a policy that follows a digest and is not targeted',
    {},
    ['info digest-policy-untriggered'],
    FOLLOWS_DIGEST,
  ),
  check('quiet when that policy is targeted too', { resources: [WEB, POLICY] }, [], FOLLOWS_DIGEST),
  check('a filter that reads the spec', { resourceFilter: 'res.spec.image == "a"' }, [
    'critical filter-reads-spec',
    UNCOVERED,
  ]),
  check(
    'quiet about a filter that reads metadata',
    { resourceFilter: 'res.metadata.name != "res.spec"' },
    [],
  ),
  check(
    "quiet about the Flux Operator's kinds",
    {
      resources: [
        WEB,
        { apiVersion: 'fluxcd.controlplane.io/v1', kind: 'FluxInstance', name: 'flux' },
      ],
    },
    [],
    {
      versions: ['2.4'],
      controller: { tag: 'v1.4.0' },
    },
  ),

  check('Git events for an image repository', github('ping', 'push'), [
    'warning events-miss-image-push',
    UNCOVERED,
  ]),
  check(
    'quiet about both package events, in any case',
    github('Ping', 'Package', 'registry_package'),
    [],
  ),
  check('quiet about workflow_run and release', github('ping', 'workflow_run', 'release'), []),
  check(
    "quiet about GitLab's pipeline and job hooks",
    { type: 'gitlab', events: ['Pipeline Hook', 'Job Hook'] },
    [],
  ),
  check(
    'no push event for a Git repository',
    { ...github('ping', 'package'), resources: [WEB, GIT] },
    ['warning events-miss-git-push'],
    WITH_GIT,
  ),
  check(
    'quiet about push for a Git repository',
    { ...github('ping', 'push', 'package'), resources: [WEB, GIT] },
    [],
    WITH_GIT,
  ),
  check("GitHub's name for GitLab's event", { type: 'gitlab', events: ['push'] }, [
    'critical events-invalid',
    UNCOVERED,
  ]),
  check('events on a type that ignores them', { type: 'harbor', events: ['pushImage'] }, [
    'info events-ignored',
  ]),
  check('no ping for GitHub', github('package'), ['info github-ping-missing']),
  check("quiet about a type unlike the registry's vendor", { type: 'generic-hmac' }, []),

  check('a Receiver that has never been seen firing', {}, ['info no-delivery-seen'], {
    also: (b) => [b.repository()],
  }),
  check("the flux CLI's request is no delivery", {}, ['info no-delivery-seen'], {
    also: (b) => [b.repository('web', { requested: '1h', acknowledged: true })],
  }),
  {
    name: 'a source with no Receiver gets one for its registry',
    versions: CURRENT,
    topic: 'receivers',
    objects: (b) => [
      ...routed(b),
      b.receiver(),
      b.repository('api', { spec: { image: 'ghcr.io/shop/api' } }),
    ],
    expected: ['info receiver-setup/source-uncovered api'],
    says: ['"type":"github"', 'registry_package', 'openssl rand'],
  },
];

/** These cases need notification-controller's metrics. */
export const deliveryCases: Case[] = [
  check('rejections that keep coming', {}, ['warning deliveries-failing'], {
    signals: answered(400, 12),
  }),
  check('quiet about rejections from long ago', {}, [], { signals: answered(400, 0) }),
  check('quiet about the 404s of scanners', {}, [], { signals: answered(404, 600) }),
  check('quiet about a target with no delivery annotation once webhooks are accepted', {}, [], {
    signals: answered(200, 2),
    also: (b) => [b.repository()],
  }),
];
