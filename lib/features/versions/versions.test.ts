import { expect, it } from 'vitest';
import { revisionOf } from '@/lib/demo/flux-builders';
import { appsPage, listApps } from '@/lib/features/apps/app-list';
import { getArrival } from '@/lib/features/apps/arrival';
import { freezePlan } from '@/lib/features/holds/freeze-plan';
import { overviewPage } from '@/lib/features/overview/overview';
import { NOW } from '@/tests/support/cases';
import {
  chain,
  IMAGE,
  manifestText,
  OLD,
  ownedBy,
  stoppedAt,
  workload,
} from '@/tests/support/chain';
import { ask } from '@/tests/support/demo';
import { serveFixed } from '@/tests/support/fixed-cluster';
import { environmentIn, namespaceOf, OWNER, shop } from '@/tests/support/fleet';
import { builderFor } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { getVersions } from './versions';
import { versionsPage } from './versions-page';

const b = builderFor('2.8', () => NOW);
const objects = () => [
  ...shop(b),
  namespaceOf('shop-prod', { [OWNER]: 'discovery', tier: 'gold' }),
];

it('infers environments from namespaces, and owners from workloads, then namespaces', async () => {
  const viewer = await serveFixed({ objects: objects() });
  expect(ask(viewer, getVersions)).toMatchObject({
    environments: ['staging', 'prod'],
    total: 2,
    items: [
      {
        image: 'registry.example.com/cart',
        owner: 'payments',
        cells: [
          { environment: 'staging', running: ['1.2.0'], selected: '1.2.0', state: 'running' },
          { environment: 'prod', running: ['1.1.0'], selected: '1.1.0', state: 'running' },
        ],
      },
      {
        image: 'registry.example.com/search',
        owner: 'discovery',
        cells: [{ environment: 'prod' }],
      },
    ],
  });
  const page = ask(viewer, versionsPage, { show: 'waiting' });
  expect([page.bases, page.waiting]).toEqual([['namespace'], 1]);
  expect(page.services.items[0]!.cells[1]!.next).toMatchObject({ tag: '1.2.0', isPromotion: true });
});

it('filters by owner, environment and image, and pages', async () => {
  const viewer = await serveFixed({ objects: objects() });
  const images = (query: object) =>
    ask(viewer, getVersions, query).items.map(({ image }) => image.split('/')[1]);
  expect(
    [
      { owner: 'payments' },
      { owner: 'discovery', environment: 'staging' },
      { environment: 'staging' },
      { image: 'search' },
      { offset: '1' },
    ].map(images),
  ).toEqual([['cart'], [], ['cart'], ['search'], ['search']]);
  expect(ask(viewer, listApps, { owner: 'payments', environment: 'prod' }).items).toMatchObject([
    { name: 'cart-prod', running: ['1.1.0'] },
  ]);
});

it.each([
  ['staging', ['cart']],
  ['discovery', ['search']],
  ['cart:1.2.0', ['cart']],
  ['cart-prod', ['cart']],
  ['  PROD  search ', ['search']],
  ['staging search', []],
  ['(', []],
])('finds the same images for %j on both lists of apps', async (q, expected) => {
  const viewer = await serveFixed({ objects: objects() });
  const byImage = ask(viewer, versionsPage, { q }).services.items.map(
    ({ image }) => image.split('/')[1],
  );
  const byPolicy = ask(viewer, appsPage, { q }).apps.items.map(({ name }) => name.split('-')[0]);
  expect([byImage, [...new Set(byPolicy)]]).toEqual([expected, expected]);
});

it.each([
  [{ namespaces: ['*-prod'] }, ['live', 'other']],
  [{ labels: { tier: 'gold' } }, ['live', 'other']],
  [{ paths: ['./overlays/prod'] }, ['live', 'other']],
  [{ clusters: ['lab'] }, ['live']],
  [{ clusters: ['elsewhere'], namespaces: ['*'] }, ['other']],
])('takes the environment from %j', async (rule, expected) => {
  const organisation = { ownerLabel: 'tier', environments: [{ name: 'live', ...rule }] };
  const [cart] = ask(await serveFixed({ objects: objects() }, { organisation }), getVersions).items;
  expect([cart!.owner, cart!.cells.map(({ environment }) => environment)]).toEqual([
    'gold',
    expected,
  ]);
});

it('shows the tag that still serves, not the one that is stuck', async () => {
  const viewer = await serveFixed({
    objects: chain(b, stoppedAt('committed', { automation: { ran: '11h' } })),
  });
  expect(ask(viewer, getVersions).items[0]!.cells).toMatchObject([
    { running: ['1.0.0'], selected: '1.1.0', state: 'stuck' },
  ]);
});

it('says in the headline that a fresh failure is being retried', async () => {
  const failure = {
    reason: 'GitOperationFailed',
    message: 'non-fast-forward update: refs/heads/main',
    ago: '1m',
  };
  const viewer = await serveFixed({
    objects: chain(b, stoppedAt('committed', { selected: '1m', automation: { failure } })),
  });
  expect(ask(viewer, overviewPage)).toMatchObject({
    verdict: { sentence: expect.stringContaining('Flux is retrying') },
    states: { retrying: 1, stuck: 0 },
  });
});

it('counts only the apps that an automation writes as blocked, when every automation selects every policy', async () => {
  const unselective = (environment: string, ran: string) =>
    environmentIn(b, environment, { ran, spec: { policySelector: undefined } });
  const viewer = await serveFixed({
    objects: [...objects(), ...unselective('staging', '11h'), ...unselective('prod', '0')],
  });
  expect(ask(viewer, appsPage, { state: 'stuck' }).apps.items.map(({ name }) => name)).toEqual([
    'cart-staging',
  ]);
});

it("freezes an automation that updates another cluster's overlay", async () => {
  const files = { 'apps/web/web.yaml': manifestText(), 'apps/prod/web.yaml': manifestText() };
  const viewer = await serveFixed({
    objects: [
      ...chain(b, { workload: { namespace: 'shop-staging' } }),
      ...running(b, 'source-controller'),
    ],
    files,
  });
  expect(ask(viewer, freezePlan, { environment: 'prod' }).steps).toMatchObject([
    { name: 'apps/web', alsoServes: ['staging'] },
  ]);
});

it('awaits a tag only in the environment that is asked for, when one policy feeds two', async () => {
  const viewer = await serveFixed({
    objects: [
      ...chain(b, { workload: { namespace: 'shop-staging' } }),
      b.kustomization('prod', {
        spec: { suspend: true },
        status: { lastAppliedRevision: revisionOf(OLD) },
      }),
      workload({ namespace: 'shop-prod', labels: ownedBy('prod'), image: `${IMAGE}:1.0.0` }),
    ],
  });
  expect(
    ['staging', 'prod', ''].map(
      (environment) => ask(viewer, getArrival, { image: 'web:1.1.0', environment }).outcome,
    ),
  ).toEqual(['reached', 'blocked', 'blocked']);
});
