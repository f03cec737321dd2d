import { afterAll, beforeAll, expect, it } from 'vitest';
import type { AppItem } from '@/lib/features/apps/schema';
import { formatTime, SECOND } from '@/lib/text/time';
import { TOKENS } from '@/tests/lab/api-server';
import { Cluster, onFlux } from '@/tests/lab/cluster';
import { callAction } from '@/tests/lab/server-actions';
import { Served, tagtrail } from '@/tests/lab/tagtrail';
import { workload } from '@/tests/support/chain';
import { OWNER, shop } from '@/tests/support/fleet';
import type { Manifest } from '@/tests/support/manifests';

// Tests owners, freezes and timed suspensions on a real API server.
let cluster: Cluster;
let served: Served;

beforeAll(async () => {
  cluster = await Cluster.start('2.8');
  for (const [name, labels] of [
    ['shop-staging', {}],
    ['shop-prod', { [OWNER]: 'discovery' }],
  ] as const)
    await cluster.server.request('POST', '/api/v1/namespaces', { metadata: { name, labels } });
  const b = cluster.build;
  await cluster.create(
    ...shop(b),
    // Three more automations write to prod: one belongs to a team that has permissions, one was suspended by
    // a person, and one is kept running by its manifest in Git.
    b.repository('web', { namespace: 'other' }),
    b.policy('web', { namespace: 'other', labels: { [OWNER]: 'web' } }),
    b.git('config', { namespace: 'other' }),
    b.automation('own', { namespace: 'other', interval: '1h' }),
    workload({ namespace: 'shop-prod', labels: {} }),
    b.automation('paused', { spec: { suspend: true, update: { path: './overlays/prod' } } }),
  );
  await cluster.grant({ kind: 'User', name: 'tenant' }, null, onFlux(['list']));
  await cluster.grantTenant('other', ['patch']);
  served = await Served.start('--kubeconfig', cluster.server.kubeconfig(), '--auth', 'token');
});
afterAll(() => Promise.all([served?.stop(), cluster?.server.stop()]));

const as = (token: string) => ({ authorization: `Bearer ${token}` });
const read = async (path: string) =>
  (await fetch(served.url + path, { headers: as(TOKENS.admin) })).json();
const act = (name: string, args: unknown[], token = TOKENS.admin) =>
  callAction(`${served.url}/versions`, name, args, as(token));
const inSeconds = (seconds: number) => formatTime(Date.now() + seconds * SECOND);
async function suspended() {
  const { items } = await cluster.server.request<{ items: Manifest[] }>(
    'GET',
    '/apis/image.toolkit.fluxcd.io/v1/imageupdateautomations',
  );
  return items
    .filter(({ spec }) => spec!.suspend)
    .map(({ metadata }) => metadata.name)
    .sort();
}
const states = async (environment: string) =>
  (await read(`/api/v1/apps?environment=${environment}`)).items.map(({ state }: AppItem) => state);

it("takes an owner from a namespace's label, in the API, in check and in the metrics", async () => {
  const repository = cluster.build.repository('search', {
    failure: { reason: 'ReadOperationFailed', message: 'UNAUTHORIZED' },
  });
  // Stop Tagtrail before the failure begins. A failure that begins while Tagtrail is watching has only info
  // severity for its first minutes.
  await served.program.stop();
  await cluster.writeStatus(repository);
  await served.launch();
  await expect
    .poll(() => read('/api/v1/findings?owner=discovery&code=scan-failing'))
    .toMatchObject({ findings: [{ owner: 'discovery' }] });
  const metrics = await (
    await fetch(`${served.url}/metrics`, { headers: as(TOKENS.admin) })
  ).text();
  expect(metrics).toMatch(
    /^tagtrail_finding_owner\{.*scan-failing.*owner="discovery",environment="prod"\} 1/m,
  );
  expect(metrics).not.toMatch(/^tagtrail_finding\{.*owner/m);

  const check = async (...args: string[]) =>
    (
      await tagtrail([
        'check',
        '--kubeconfig',
        cluster.server.kubeconfig(),
        '--no-metrics',
        '--no-markers',
        ...args,
      ])
    ).code;
  expect([await check('--owner', 'discovery'), await check('--owner', 'payments')]).toEqual([1, 0]);
  await cluster.patch(repository, {
    metadata: { annotations: { 'tagtrail.dev/accept': 'scan-failing' } },
  });
  expect(await check()).toBe(0);
  await expect
    .poll(async () => (await read('/api/v1/findings?code=scan-failing')).findings)
    .toMatchObject([{ accepted: { reason: null } }]);
  await cluster.writeStatus(cluster.build.repository('search'), {
    lastScanResult: { scanTime: cluster.build.ago('0'), tagCount: 1, latestTags: ['3.0.0'] },
  });
});

const cardOf = async (environment: string) =>
  (await read(`/api/ui/holds?environment=${environment}`)).environments[0].freeze;

it("limits a freeze to its author's rights, and lets someone with more rights complete it", async () => {
  const frozen = await act('freezeAction', ['prod', inSeconds(600), 'Launch day'], TOKENS.tenant);
  expect(frozen.error).toBeNull();
  await expect
    .poll(() => cardOf('prod'))
    .toMatchObject({ state: 'partial', held: 1, total: 3, isIncomplete: true });
  expect(await suspended()).toEqual(['own', 'paused']);

  expect((await act('freezeAction', ['prod', inSeconds(600), 'Launch day'])).error).toBeNull();
  await expect.poll(() => cardOf('prod')).toMatchObject({ state: 'frozen', held: 3, total: 3 });
  await expect.poll(() => states('prod')).toEqual(Array(3).fill('frozen'));
  expect((await act('thawAction', ['prod'], TOKENS.tenant)).error).toContain(
    'do not have permission to patch',
  );
  expect((await act('thawAction', ['prod'])).error).toBeNull();
  await expect.poll(() => cardOf('prod')).toBeNull();
  expect(await suspended()).toEqual(['paused']);
});

it('keeps a timed suspension through a freeze, and suspends an automation again if it is resumed outside Tagtrail', async () => {
  const prod = { cluster: 'lab', kind: 'ImageUpdateAutomation', namespace: 'apps', name: 'prod' };
  const [ownEnd, freezeEnd] = [inSeconds(600), inSeconds(6000)];
  const holds = async () =>
    (await read('/api/ui/holds')).holds.items.filter(
      ({ name }: { name: string }) => name === 'prod',
    );
  const own = { kind: 'suspension', reason: 'Migration', until: ownEnd };
  await act('suspendAction', [prod, 'Migration', ownEnd]);
  await act('freezeAction', ['prod', freezeEnd, 'Launch day']);
  await expect
    .poll(holds)
    .toMatchObject([own, { kind: 'freeze', reason: 'Launch day', until: freezeEnd }]);

  await expect.poll(suspended).toEqual(['own', 'paused', 'prod']);
  await cluster.patch(cluster.build.automation('own', { namespace: 'other' }), {
    spec: { suspend: null },
  });
  await expect.poll(suspended).toEqual(['own', 'paused', 'prod']);

  await act('thawAction', ['prod']);
  await expect.poll(holds).toMatchObject([own]);
  await act('resumeAction', [prod]);
  await expect
    .poll(async () => [await suspended(), await cardOf('prod')])
    .toEqual([['paused'], null]);
});

it('thaws a freeze and ends a timed suspension on time, across a restart', async () => {
  const staging = {
    cluster: 'lab',
    kind: 'ImageUpdateAutomation',
    namespace: 'apps',
    name: 'staging',
  };
  expect((await act('freezeAction', ['prod', inSeconds(-5), 'Late'])).error).toContain(
    'in the future',
  );
  expect((await act('freezeAction', ['prod', inSeconds(10), 'Launch day'])).error).toBeNull();
  expect((await act('suspendAction', [staging, 'Migration', inSeconds(10)])).error).toBeNull();
  await expect.poll(() => cardOf('prod')).toMatchObject({ state: 'frozen' });
  await served.program.stop();
  expect(await suspended()).toEqual(['own', 'paused', 'prod', 'staging']);
  await served.launch();
  await expect.poll(suspended).toEqual(['paused']);
  await expect
    .poll(async () => (await read('/api/v1/audit?limit=4')).items)
    .toMatchObject(
      Array(4).fill({
        actor: 'tagtrail',
        action: 'resume',
        reason: 'The scheduled end time was reached',
      }),
    );
});
