// Tests that one data folder keeps two clusters' histories apart, even when their context names are the same.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { pino } from 'pino';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { localCaller } from '@/lib/auth/caller';
import { createViewer } from '@/lib/auth/scope/viewer';
import { listAudit } from '@/lib/features/audit/audit';
import { getReport } from '@/lib/features/findings/report';
import { listIncidents } from '@/lib/features/incidents/incidents';
import { Runtime } from '@/lib/server/runtime';
import { createConnections } from '@/lib/sources/config/connect';
import { Store } from '@/lib/store/store';
import { TOKENS } from '../lab/api-server';
import { Cluster } from '../lab/cluster';
import { ask, settingsWith } from '../support/demo';
import { scratch } from '../support/scratch';

let a: Cluster, b: Cluster, file: string;
const isFlux = ({ spec }: { spec: { group: string } }) =>
  /^(image|source)\.toolkit/.test(spec.group);

beforeAll(async () => {
  [a, b] = await Promise.all([Cluster.start('2.4', isFlux), Cluster.start('2.4', isFlux)]);
  for (const [cluster, own] of [
    [a, 'only-a'],
    [b, 'only-b'],
  ] as const) {
    await cluster.installFlux();
    await cluster.create(
      cluster.build.automation('web', { ran: '11h' }),
      cluster.build.automation(own),
      cluster.build.automation('far', { namespace: 'other' }),
    );
    for (const namespace of ['apps', 'other'])
      await cluster.grantTenant(namespace, ['list', 'watch']);
  }
  // Kubernetes creation timestamps are precise only to the second, so let a few seconds pass.
  await sleep(3000);
});
beforeEach(() => void (file = join(scratch(), 'tagtrail.db')));
afterAll(() => Promise.all([a?.server.stop(), b?.server.stop()]));

/** Starts a TCP proxy with a fixed address, which the test can point at either cluster or at none. */
async function address(first: Cluster | null) {
  let target = first;
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    if (!target) return void socket.destroy();
    const upstream = connect(target.server.port, '127.0.0.1');
    for (const each of [socket, upstream]) sockets.add(each.on('error', () => socket.destroy()));
    socket.pipe(upstream).pipe(socket);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const pointAt = (cluster: Cluster | null) => {
    target = cluster;
    sockets.forEach((socket) => socket.destroy());
  };
  onTestFinished(() => (pointAt(null), void server.close()));
  const endpoint = {
    server: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    'certificate-authority': null,
    'insecure-skip-tls-verify': true,
  };
  return { pointAt, endpoint };
}

/** With `tenantOf`, Tagtrail connects as a tenant of that namespace, who may not read Namespace objects. */
type Context = { cluster: Cluster; name?: string; tenantOf?: string; endpoint?: object };

async function serve(...contexts: Context[]) {
  const connections = contexts.flatMap(({ cluster, name = 'default', tenantOf, endpoint }) =>
    createConnections({
      kubeconfig: cluster.server.kubeconfig({
        name,
        cluster: endpoint,
        user: { token: tenantOf ? TOKENS.tenant : TOKENS.admin },
      }),
      contexts: [],
      namespaces: tenantOf ? [tenantOf] : [],
      noMetrics: true,
      noMarkers: true,
    }),
  );
  const runtime = new Runtime(
    settingsWith(),
    new Store(file),
    connections,
    pino({ enabled: false }),
  );
  const asker = { runtime, caller: localCaller(connections) };
  const viewer = () => createViewer(runtime, asker.caller);
  const cluster = connections[0]!.name;
  const keyOf = (name: string, namespace = 'apps') => ({
    cluster,
    kind: 'ImageUpdateAutomation',
    namespace,
    name,
  });
  let isStopped = false;
  const stop = () => void (isStopped || ((isStopped = true), runtime.stop()));
  onTestFinished(stop);
  runtime.start();
  await expect.poll(() => runtime.clusters.every(({ isReady }) => isReady)).toBe(true);
  return {
    runtime,
    asker,
    stop,
    act: (reason: string, namespace?: string) =>
      viewer().audited({ ...keyOf('web', namespace), action: 'note', reason }, async () => ({
        outcome: 'succeeded',
        detail: '',
        following: null,
      })),
    actions: (name?: string) =>
      viewer()
        .audit.page({ limit: 100, offset: 0 })
        .items.filter((each) => (name ?? each.cluster) === each.cluster)
        .map(({ reason }) => reason),
    incidents: () => ask(asker, listIncidents).items.map(({ id }) => id),
    known: () => ['only-a', 'only-b'].filter((name) => viewer().history.hasObject(keyOf(name))),
    stall: () => ask(asker, getReport).findings.find(({ code }) => code === 'automation-stalled')!,
  };
}

/**
 * Starts Tagtrail on a cluster, adds a record to the audit log, and returns the records that existed before.
 */
async function visit(context: Context, reason: string) {
  const served = await serve(context);
  // Filter by cluster name, because the audit log also lists clusters that are no longer watched.
  const found = served.actions(context.name ?? 'default');
  expect((await served.act(reason, context.tenantOf)).error).toBeNull();
  served.stop();
  return found;
}

function deletions() {
  const database = new Sqlite(file, { readonly: true });
  const names = database
    .prepare(`SELECT name FROM entries JOIN objects ON id = object WHERE summary = 'Deleted'`)
    .pluck()
    .all();
  database.close();
  return names;
}

/** Clears the stored cluster identities, to match a database that was migrated from format 1 or 2. */
const forgetIdentities = () =>
  new Sqlite(file).exec('UPDATE clusters SET uid = NULL, server = NULL, authority = NULL').close();

const mute = ({ runtime, stall }: Awaited<ReturnType<typeof serve>>) =>
  runtime.store.incidents.mute({
    cluster: runtime.clusters[0]!.name,
    finding: stall().id,
    until: Date.now() + 3_600_000,
    reason: 'Known',
    actor: 'ada',
  });

it.each([
  ['an administrator', undefined],
  ['a tenant', 'apps'],
])('shows %s only the records of the cluster that is connected', async (_, tenantOf) => {
  const first = await serve({ cluster: a, tenantOf });
  await first.act('on A');
  const incidents = first.incidents();
  expect(incidents).toHaveLength(1);
  mute(first);
  first.stop();

  const second = await serve({ cluster: b, tenantOf });
  expect([second.known(), second.actions(), second.stall().muted]).toEqual([
    ['only-b'],
    [],
    undefined,
  ]);
  expect(second.incidents()).toEqual([expect.not.stringMatching(incidents[0]!)]);
  await second.act('on B');
  second.stop();

  const third = await serve({ cluster: a, tenantOf });
  expect([third.known(), third.actions(), third.incidents()]).toEqual([
    ['only-a'],
    ['on A'],
    incidents,
  ]);
  expect(third.stall().muted?.reason).toBe('Known');
  expect(deletions()).toEqual([]);
});

it('keeps the history, the open incident and the mute of a context that is renamed', async () => {
  const before = await serve({ cluster: a });
  await before.act('before');
  const incidents = before.incidents();
  mute(before);
  before.stop();

  const after = await serve({ cluster: a, name: 'prod' });
  expect(ask(after.asker, listAudit).items).toMatchObject([{ reason: 'before' }]);
  expect(after.stall().muted?.reason).toBe('Known');
  expect(after.incidents()).toEqual(incidents);
  expect(ask(after.asker, listIncidents).items[0]!.findings).toMatchObject([
    { id: after.stall().id, object: { cluster: 'prod' } },
  ]);
});

it('keeps each history with its cluster when two clusters swap names', async () => {
  await visit({ cluster: a, name: 'x' }, 'on A');
  await visit({ cluster: b, name: 'y' }, 'on B');
  const { runtime } = await serve({ cluster: a, name: 'y' }, { cluster: b, name: 'x' });
  const reasonsOf = (name: string) =>
    runtime.store.audit.between(name, 0, Infinity).map(({ reason }) => reason);
  expect([reasonsOf('y'), reasonsOf('x'), deletions()]).toEqual([['on A'], ['on B'], []]);
});

it('recognises a cluster regardless of the account’s permissions', async () => {
  await visit({ cluster: a, tenantOf: 'apps' }, '1');
  expect(await visit({ cluster: a, tenantOf: 'other' }, '2')).toEqual(['1']);
  expect(await visit({ cluster: b }, 'on B')).toEqual([]);
  expect(await visit({ cluster: a }, '3')).toEqual(['2', '1']);
  expect(await visit({ cluster: b, tenantOf: 'apps' }, 'on B again')).toEqual(['on B']);
  expect(await visit({ cluster: a, tenantOf: 'apps', name: 'mine' }, '4')).toEqual(['3', '2', '1']);
  expect(deletions()).toEqual([]);
});

it('joins the histories of two tenants once an account sees that they share a cluster', async () => {
  const { endpoint } = await address(a);
  await visit({ cluster: a, tenantOf: 'apps' }, '1');
  expect(await visit({ cluster: a, tenantOf: 'other', endpoint }, '2')).toEqual([]);
  expect(await visit({ cluster: a }, '3')).toEqual(['2', '1']);
  expect(deletions()).toEqual([]);
});

it('leaves a history with its context when a second context for that cluster is added', async () => {
  await visit({ cluster: a, name: 'first' }, 'kept');
  for (let run = 0; run < 2; run += 1) {
    const { runtime, stop } = await serve(
      { cluster: a, name: 'second' },
      { cluster: a, name: 'first' },
    );
    const counts = ['first', 'second'].map(
      (name) => runtime.store.audit.between(name, 0, Infinity).length,
    );
    expect(counts).toEqual([1, 0]);
    stop();
  }
});

it('shows and records nothing for a context until its cluster responds', async () => {
  const { endpoint, pointAt } = await address(a);
  await visit({ cluster: a, endpoint }, 'on A');
  pointAt(null);
  const served = await serve({ cluster: a, endpoint });
  expect(ask(served.asker, getReport).blindSpots).toMatchObject([{ source: 'cluster' }]);
  expect([served.known(), served.actions(), served.incidents()]).toEqual([[], [], []]);
  expect((await served.act('too early')).error).toContain(
    'has not connected to cluster default yet',
  );

  pointAt(b);
  await expect.poll(served.known).toEqual(['only-b']);
  expect([served.actions(), deletions()]).toEqual([[], []]);
});

it.each([
  ['an administrator', undefined],
  ['a tenant', 'apps'],
])('notices for %s that the cluster behind an address was replaced', async (_, tenantOf) => {
  const { endpoint, pointAt } = await address(a);
  const served = await serve({ cluster: a, endpoint, tenantOf });
  await served.act('on A');
  pointAt(b);
  await expect.poll(served.known).toEqual(['only-b']);
  expect(served.actions()).toEqual([]);
  pointAt(a);
  await expect.poll(served.known).toEqual(['only-a']);
  expect([served.actions(), deletions()]).toEqual([['on A'], []]);
});

it('sends no action that was meant for a cluster to the one that replaced it', async () => {
  const { endpoint, pointAt } = await address(a);
  const { runtime, asker } = await serve({ cluster: a, endpoint });
  pointAt(null);
  await expect.poll(() => ask(asker, getReport).blindSpots[0]?.source).toBe('cluster');
  pointAt(b);
  const target = {
    cluster: 'default',
    kind: 'ImageUpdateAutomation',
    namespace: 'apps',
    name: 'web',
  };
  const { error } = await createViewer(runtime, asker.caller).audited(
    { ...target, action: 'suspend' },
    async (authorise) => {
      await authorise();
      return { outcome: 'succeeded', detail: '', following: null };
    },
  );
  expect(error).toContain('now a different cluster');
});

it('assigns a history that has no cluster identity only to the cluster that contains its objects', async () => {
  await visit({ cluster: a }, 'old');
  forgetIdentities();
  expect(await visit({ cluster: b }, 'on B')).toEqual([]);
  expect(await visit({ cluster: a, name: 'renamed', tenantOf: 'apps' }, 'new')).toEqual(['old']);
  expect(await visit({ cluster: a }, 'newer')).toEqual(['new', 'old']);
  expect(deletions()).toEqual([]);
});

it("still records a deletion when all of a tenant's objects are recreated", async () => {
  const only = a.build.automation('only', { namespace: 'gitops' });
  await a.grantTenant('gitops', ['list', 'watch']);
  await a.create(only);
  onTestFinished(() => a.delete(only));
  await visit({ cluster: a, tenantOf: 'gitops' }, 'before');
  await a.delete(only);
  await a.create(only);
  expect(await visit({ cluster: a, tenantOf: 'gitops' }, 'after')).toEqual(['before']);
  expect(deletions()).toEqual(['only']);
});
