import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { describePermission } from '@/lib/auth/permissions';
import { listAudit } from '@/lib/features/audit/audit';
import { getTimeline } from '@/lib/features/timeline/timeline';
import { DAY, formatTime, HOUR, MINUTE } from '@/lib/text/time';
import { NOW, reportOn } from '@/tests/support/cases';
import { PUSH } from '@/tests/support/chain';
import { ChangingCluster } from '@/tests/support/changing-cluster';
import { ask, seeingOnly, type Asker } from '@/tests/support/demo';
import { holdWarnings, personOn, teamWith } from '@/tests/support/freezes';
import { builderFor, type Manifest } from '@/tests/support/manifests';
import { freezePlan } from './freeze-plan';
import { holdsPage } from './holds';

const b = builderFor('2.8', () => NOW);
const fleet = () => [
  ...teamWith(b, 'cart', 'prod'),
  ...teamWith(b, 'search', 'prod'),
  ...teamWith(b, 'beta', 'staging'),
];

async function start(objects: Manifest[] = fleet()) {
  const cluster = await ChangingCluster.start(objects);
  onTestFinished(() => cluster.stop());
  const suspended = (names = ['beta', 'cart', 'search']) =>
    names.filter((name) => cluster.isSuspended(name));
  return { cluster, person: personOn(cluster), suspended };
}

/** Writes what the controllers would write when a tag is selected, pushed and applied. */
async function deployToCart(cluster: ChangingCluster, tag: string) {
  await cluster.wait(MINUTE);
  const latestRef = { name: 'registry.example.com/cart', tag };
  cluster.write(cluster.get('cart', 'imagepolicies'), 'reflector', { status: { latestRef } });
  cluster.write(cluster.get('cart'), 'automation', {
    status: {
      observedPolicies: { cart: latestRef },
      lastPushCommit: PUSH,
      lastPushTime: formatTime(cluster.now),
    },
  });
  cluster.write(cluster.get('cart', 'deployments'), 'kustomize-controller', {
    metadata: {
      managedFields: [
        {
          manager: 'kustomize-controller',
          time: formatTime(cluster.now),
          fieldsV1: { 'f:spec': {} },
        },
      ],
    },
    spec: {
      template: { spec: { containers: [{ name: 'app', image: `${latestRef.name}:${tag}` }] } },
    },
  });
  await cluster.settle();
}

async function startFrozen() {
  const started = await start();
  await started.person.freeze('prod', 4 * HOUR);
  await started.cluster.settle();
  return started;
}

/** Creates a viewer who may see and patch only one team's namespaces. */
const tenantOf =
  (team: string) =>
  (admin: Asker): Asker => {
    const { runtime, caller } = seeingOnly(admin, (namespace) => namespace.startsWith(team));
    const explainDenial: typeof caller.explainDenial = (_, permission) =>
      'namespace' in permission && permission.namespace === team
        ? null
        : `You may not ${describePermission(permission)}.`;
    return {
      runtime,
      caller: {
        ...caller,
        nameOn: () => team,
        explainDenial,
        explainDenialNow: async (...args) => explainDenial(...args),
      },
    };
  };

it('answers before it suspends anything, and shows the progress', async () => {
  const { cluster, person, suspended } = await start();
  expect((await person.freeze('prod', HOUR)).error).toBeNull();
  expect([suspended(), person.card('prod')]).toMatchObject([
    [],
    { state: 'freezing', held: 0, total: 2 },
  ]);
  await cluster.settle();
  expect([suspended(), person.card('prod')]).toMatchObject([
    ['cart', 'search'],
    { state: 'frozen', held: 2, total: 2 },
  ]);
  expect(person.card('staging')).toBeNull();
  expect(JSON.stringify(cluster.monitor.current.findings)).toContain(
    'Tagtrail resumes the object when the freeze ends',
  );
  expect(
    ask(cluster.admin, listAudit).items.map(
      ({ actor, action, object }) => `${actor} ${action} ${object.name}`,
    ),
  ).toEqual(
    expect.arrayContaining(['admin freeze prod', 'admin suspend cart', 'admin suspend search']),
  );
});

it('refuses an environment that does not exist, and does nothing when read-only', async () => {
  const { cluster, person } = await start();
  expect((await person.freeze('prdo', HOUR)).error).toBe('There is no such environment.');
  await cluster.restart({ readOnly: true });
  expect((await person.freeze('prod', HOUR)).error).toContain('--read-only');
  expect(person.card('prod')).toBeNull();
});

describe('an exception', () => {
  it('needs a confirmation, and is then shown', async () => {
    const { cluster, person, suspended } = await startFrozen();
    expect((await person.resume('cart')).error).toContain('suspended by the freeze of prod');
    expect((await person.resume('cart', true)).error).toBeNull();
    await cluster.settle();
    expect(suspended()).toEqual(['search']);
    expect(holdWarnings(cluster)).toEqual(['freeze-incomplete/exception cart']);
    expect(person.holds('cart')).toMatchObject([{ kind: 'exception', by: 'admin', at: 'prod' }]);
    expect(person.card('prod')).toMatchObject({
      state: 'partial',
      problems: [{ name: 'cart/cart', text: 'was resumed by admin, as an exception.' }],
    });
  });

  it.each([undefined, 5 * MINUTE])(
    'rejoins the freeze when it is suspended for %s ms',
    async (length) => {
      const { cluster, person, suspended } = await startFrozen();
      await person.resume('cart', true);
      await cluster.settle();
      await person.suspend('cart', length);
      await cluster.wait(HOUR);
      await cluster.settle();
      expect([suspended(), person.card('prod')?.state]).toEqual([['cart', 'search'], 'frozen']);
      await person.thaw('prod');
      await cluster.settle();
      expect(suspended()).toEqual([]);
    },
  );
});

it('keeps an automation frozen when its own suspension ends, when flux resumes it, or when it is new', async () => {
  const { cluster, person, suspended } = await start();
  await person.suspend('cart');
  await person.freeze('prod', HOUR);
  await cluster.settle();
  await person.resume('cart');
  cluster.write(cluster.get('search'), 'flux', { spec: { suspend: null } });
  for (const object of teamWith(b, 'newcomer', 'prod')) cluster.create(object);
  await cluster.wait(2 * MINUTE);
  expect(holdWarnings(cluster)).toEqual([
    'freeze-incomplete/not-suspended newcomer',
    'freeze-incomplete/not-suspended search',
  ]);
  await cluster.settle();
  expect(suspended(['cart', 'search', 'newcomer'])).toHaveLength(3);
  expect(holdWarnings(cluster)).toEqual([]);
});

it('gives the true count when patches fail, and completes the freeze after a restart', async () => {
  const { cluster, person, suspended } = await start();
  cluster.patchesLeft = 1;
  await person.freeze('prod', HOUR);
  await cluster.settle();
  expect(person.card('prod')).toMatchObject({
    state: 'partial',
    held: 1,
    total: 2,
    problems: [{ text: 'could not be suspended: etcd is down' }],
  });
  cluster.patchesLeft = Infinity;
  await cluster.restart();
  await cluster.settle();
  expect([suspended(), person.card('prod')?.state]).toEqual([['cart', 'search'], 'frozen']);
});

it('retries only a few of many refused patches, and all of them once one succeeds', async () => {
  const teams = Array.from({ length: 30 }, (_, index) => `team${index}`);
  const { cluster, person, suspended } = await start(
    teams.flatMap((team) => teamWith(b, team, 'prod')),
  );
  const begin = vi.spyOn(cluster.store.audit, 'begin');
  cluster.patchesLeft = 0;
  await person.freeze('prod', DAY);
  await cluster.settle();
  begin.mockClear();
  for (let minute = 0; minute < 30; minute += 3) {
    await cluster.wait(3 * MINUTE);
    await cluster.settle();
  }
  // Each of the ten rounds may retry eight patches.
  expect(begin.mock.calls.length).toBeGreaterThan(teams.length);
  expect(begin.mock.calls.length).toBeLessThanOrEqual(80);
  cluster.patchesLeft = Infinity;
  await cluster.wait(5 * MINUTE);
  await cluster.settle();
  expect(suspended(teams)).toEqual(teams);
});

it('lets a person end a flux suspension during a freeze, so that the thaw resumes the automation', async () => {
  const { cluster, person, suspended } = await start();
  for (const name of ['cart', 'search'])
    cluster.write(cluster.get(name), 'flux', { spec: { suspend: true } });
  await cluster.observe();
  await person.freeze('prod', HOUR);
  await cluster.settle();
  await person.resume('cart');
  await cluster.settle();
  expect(suspended()).toEqual(['cart', 'search']);
  await person.thaw('prod');
  await cluster.settle();
  expect(suspended()).toEqual(['search']);
});

it('does not resume an automation that Git suspended during the freeze', async () => {
  const { cluster, person, suspended } = await startFrozen();
  const { managedFields } = cluster.get('cart').metadata as { managedFields: object[] };
  const applied = {
    manager: 'kustomize-controller',
    time: formatTime(cluster.now),
    fieldsV1: { 'f:spec': { 'f:suspend': {} } },
  };
  cluster.write(cluster.get('cart'), 'kustomize-controller', {
    metadata: { managedFields: [...managedFields, applied] },
  });
  await cluster.settle();
  await person.thaw('prod');
  await cluster.settle();
  expect(suspended()).toEqual(['cart']);
});

it('does not call a freeze or a thaw complete while the automations cannot be listed', async () => {
  const { cluster, person } = await startFrozen();
  cluster.forbidden = 'imageupdateautomations';
  await cluster.restart();
  expect(ask(cluster.admin, freezePlan, { environment: 'prod' }).unreadableClusters).toEqual([
    'lab',
  ]);
  expect(person.card('prod')?.state).not.toBe('frozen');
  expect((await person.thaw('staging')).error).toContain(
    'Cluster lab cannot be read, so staging may still be frozen there.',
  );
});

it('stops thawing a freeze that another server keeps enforcing', async () => {
  const { cluster, person, suspended } = await startFrozen();
  const { annotations } = structuredClone(cluster.get('cart').metadata);
  await person.thaw('prod');
  const afterEachRound = [];
  for (let round = 0; round < 4; round += 1) {
    await cluster.settle();
    afterEachRound.push(suspended());
    cluster.write(cluster.get('cart'), 'tagtrail', {
      metadata: { annotations },
      spec: { suspend: true },
    });
  }
  expect(afterEachRound).toEqual([[], [], ['cart'], ['cart']]);
});

it('names an app that took a tag in the moment before its automation was suspended again', async () => {
  const { cluster, person } = await startFrozen();
  cluster.write(cluster.get('cart'), 'flux', { spec: { suspend: null } });
  await deployToCart(cluster, '1.1.0');
  expect(person.card('prod')).toMatchObject({
    held: 2,
    problems: [{ name: 'cart/cart', text: 'received a new tag during the freeze.' }],
  });
});

it('does not report a tag that was deployed under an exception, also after the automation has rejoined', async () => {
  const { cluster, person } = await startFrozen();
  await person.resume('cart', true);
  await deployToCart(cluster, '1.1.0');
  await cluster.wait(MINUTE);
  await person.suspend('cart');
  await cluster.settle();
  expect(person.card('prod')).toMatchObject({ state: 'frozen', problems: [] });

  cluster.write(cluster.get('cart'), 'flux', { spec: { suspend: null } });
  await deployToCart(cluster, '1.2.0');
  expect(person.card('prod')!.problems).toMatchObject([{ name: 'cart/cart' }]);
});

it('extends a freeze without changing its start time', async () => {
  const { cluster, person, suspended } = await startFrozen();
  await cluster.wait(HOUR);
  await person.freeze('prod', DAY, 'Still launching');
  await cluster.wait(10 * HOUR);
  await cluster.settle();
  expect(suspended()).toEqual(['cart', 'search']);
  expect(person.holds('cart')).toMatchObject([
    {
      kind: 'freeze',
      reason: 'Still launching',
      since: formatTime(NOW),
      until: formatTime(NOW + HOUR + DAY),
    },
  ]);
});

describe("a tenant's freeze", () => {
  it('holds only their own namespace, is hidden from other tenants, and can be completed', async () => {
    const { cluster, person, suspended } = await start();
    const [cart, search] = ['cart', 'search'].map((team) => personOn(cluster, tenantOf(team)));
    expect((await cart!.freeze('prod', HOUR)).error).toBeNull();
    await cluster.wait(2 * MINUTE);
    await cluster.settle();
    expect(suspended()).toEqual(['cart']);
    expect(cart!.card('prod')).toMatchObject({ state: 'frozen', held: 1, total: 1 });
    expect([search!.card('prod'), holdWarnings(cluster)]).toEqual([null, []]);
    expect(ask(tenantOf('search')(cluster.admin), listAudit).items).toEqual([]);
    expect(person.card('prod')).toMatchObject({
      state: 'partial',
      held: 1,
      total: 2,
      isIncomplete: true,
    });

    await person.freeze('prod', 2 * HOUR);
    await cluster.settle();
    expect(person.card('prod')).toMatchObject({
      state: 'frozen',
      freezes: [{ by: 'admin' }, { by: 'cart' }],
    });
  });

  it('is the only freeze that the tenant can thaw', async () => {
    const { cluster, suspended } = await startFrozen();
    const cart = personOn(cluster, tenantOf('cart'));
    await cart.freeze('prod', DAY);
    expect((await cart.thaw('prod')).error).toContain(
      'You may not patch imageupdateautomations in every namespace',
    );
    await cluster.settle();
    expect([suspended(), cart.card('prod')?.freezes]).toMatchObject([
      ['cart', 'search'],
      [{ by: 'admin' }],
    ]);
  });

  it('is not told of a cluster-wide freeze of an environment that they do not use', async () => {
    const { cluster } = await startFrozen();
    const beta = tenantOf('beta')(cluster.admin);
    expect(JSON.stringify([ask(beta, holdsPage), ask(beta, listAudit)])).not.toMatch(
      /prod|Launch day/,
    );
  });

  it('cannot be widened by forging the annotation', async () => {
    const { cluster, suspended } = await start();
    const entry = {
      id: 'x',
      environment: 'prod',
      reach: 'cluster',
      since: formatTime(NOW - DAY),
      until: formatTime(NOW + DAY),
    };
    cluster.write(cluster.get('cart'), 'kubectl', {
      metadata: { annotations: { 'tagtrail.dev/freezes': JSON.stringify([entry]) } },
    });
    await cluster.settle();
    expect([suspended(), holdWarnings(cluster)]).toEqual([['cart'], []]);
  });
});

it('keeps the start, end, reason and author of each hold', async () => {
  const { cluster, person, suspended } = await start();
  await person.suspend('cart', 3 * HOUR, 'Migration');
  cluster.write(cluster.get('search'), 'flux', { spec: { suspend: true } });
  await cluster.wait(HOUR);
  const before = [person.holds('cart'), person.holds('search')].map(([hold]) => ({
    ...hold,
    controls: expect.anything(),
  }));
  expect(before).toMatchObject([
    { reason: 'Migration', by: 'admin', since: formatTime(NOW), until: formatTime(NOW + 3 * HOUR) },
    { reason: null, by: 'flux', since: formatTime(NOW), until: null },
  ]);
  await person.freeze('prod', DAY);
  await cluster.settle();
  expect(person.holds('cart')).toMatchObject([
    before[0]!,
    { kind: 'freeze', reason: 'Launch day' },
  ]);
  await person.thaw('prod');
  await cluster.settle();
  expect([suspended(), ...person.holds('cart'), ...person.holds('search')]).toEqual([
    ['cart', 'search'],
    ...before,
  ]);
});

it('keeps both of two freezes that reach an automation at once', async () => {
  const { cluster, person } = await start(teamWith(b, 'shared', 'staging', 'prod'));
  await Promise.all([
    person.freeze('prod', HOUR),
    person.freeze('staging', DAY),
    cluster.settle(),
    person.suspend('shared'),
  ]);
  await cluster.settle();
  expect(
    person
      .holds('shared')
      .map(({ at }) => at)
      .sort(),
  ).toEqual([null, 'prod', 'staging']);
});

it('warns of a thaw that is overdue because the disk is full, and thaws once there is room', async () => {
  const { cluster, person, suspended } = await startFrozen();
  const begin = vi.spyOn(cluster.store.audit, 'begin').mockImplementation(() => {
    throw new Error('database or disk is full');
  });
  await cluster.wait(5 * HOUR);
  await cluster.settle();
  expect(person.card('prod')).toMatchObject({
    state: 'overdue',
    held: 2,
    problems: [{ text: expect.stringContaining('disk is full') }, {}],
  });
  expect(holdWarnings(cluster)).toEqual([
    'resume-overdue/freeze cart',
    'resume-overdue/freeze search',
  ]);
  // `tagtrail check` must report this too, although it reads only the cluster's objects and has no database.
  expect(reportOn([cluster.get('cart')], cluster.now).findings).toContainEqual(
    expect.objectContaining({ code: 'resume-overdue', severity: 'warning' }),
  );
  begin.mockRestore();
  await cluster.wait(MINUTE);
  await cluster.settle();
  await cluster.settle();
  expect([suspended(), person.card('prod'), cluster.store.freezes.of('lab')]).toEqual([
    [],
    null,
    [],
  ]);
});

describe('a freeze created by a version that used database format 2', () => {
  const entry = (environment: string, length: number, reason: string) => ({
    environment,
    since: formatTime(NOW - HOUR),
    until: formatTime(NOW + length),
    by: 'ada',
    reason,
  });
  async function upgrade() {
    const started = await start();
    const freezes = {
      cart: [entry('prod', DAY, 'Launch')],
      search: [entry(',', 2 * HOUR, 'Migration'), entry('prod', DAY, 'Launch')],
    };
    for (const [name, entries] of Object.entries(freezes)) {
      const annotations = {
        'tagtrail.dev/freezes': JSON.stringify(entries),
        'tagtrail.dev/suspended-by': 'ada',
        'tagtrail.dev/suspend-reason': 'Freeze of prod: Launch',
        'tagtrail.dev/suspended-until': formatTime(NOW + DAY),
      };
      started.cluster.write(started.cluster.get(name), 'tagtrail', {
        metadata: { annotations },
        spec: { suspend: true },
      });
    }
    await started.cluster.settle();
    return started;
  }

  it('continues, and ends on time', async () => {
    const { cluster, person, suspended } = await upgrade();
    expect(person.card('prod')).toMatchObject({
      state: 'frozen',
      held: 2,
      freezes: [{ by: 'ada', reason: 'Launch' }],
    });
    cluster.write(cluster.get('cart'), 'flux', { spec: { suspend: null } });
    await cluster.wait(3 * HOUR);
    await cluster.settle();
    expect(suspended()).toEqual(['cart', 'search']);
    for (const object of teamWith(b, 'newcomer', 'prod')) cluster.create(object);
    await cluster.settle();
    expect(person.card('prod')).toMatchObject({
      state: 'partial',
      held: 2,
      total: 3,
      isIncomplete: true,
    });
    await cluster.wait(DAY);
    await cluster.settle();
    expect([suspended(), person.card('prod')]).toEqual([[], null]);
  });

  it("can be thawed without ending a person's suspension", async () => {
    const { cluster, person, suspended } = await upgrade();
    expect((await person.thaw('prod')).error).toBeNull();
    await cluster.settle();
    expect(suspended()).toEqual(['search']);
    expect(person.holds('search')).toMatchObject([
      { kind: 'suspension', reason: 'Migration', until: formatTime(NOW + 2 * HOUR) },
    ]);
  });
});

describe('where Git declares spec.suspend: false', () => {
  const apply = (cluster: ChangingCluster) =>
    cluster.write(cluster.get('cart'), 'kustomize-controller', { spec: { suspend: false } });

  it('keeps the warning after the dialog, and names Git when the suspension is undone', async () => {
    const { cluster, person } = await start();
    apply(cluster);
    await cluster.wait(MINUTE);
    await person.suspend('cart');
    await cluster.wait(MINUTE);
    expect(holdWarnings(cluster)).toEqual(['suspension-undone/next-apply cart']);
    apply(cluster);
    await cluster.wait(MINUTE);
    expect(holdWarnings(cluster)).toEqual(['suspension-undone/applied cart']);
    expect(
      ask(cluster.admin, getTimeline, { cluster: 'lab', namespace: 'cart', name: 'cart' }).items,
    ).toContainEqual(expect.objectContaining({ summary: 'Resumed by Git' }));
    await cluster.wait(DAY);
    expect(holdWarnings(cluster)).toEqual([]);
  });

  it('does not call the environment frozen, and suspends the automation again after each apply', async () => {
    const { cluster, person, suspended } = await start();
    await person.freeze('prod', HOUR);
    for (const round of [1, 2]) {
      apply(cluster);
      await cluster.wait(round * MINUTE);
      await cluster.settle();
      expect(suspended()).toEqual(['cart', 'search']);
      expect(person.card('prod')).toMatchObject({
        state: 'partial',
        problems: [{ text: expect.stringContaining('Git declares spec.suspend: false') }],
      });
    }
  });
});

it('keeps the start of a pin when a later commit changes only a label', async () => {
  const { cluster, person } = await start();
  const policy = cluster.get('cart', 'imagepolicies');
  const applied = () => [
    { manager: 'kustomize-controller', time: formatTime(cluster.now), fieldsV1: { 'f:spec': {} } },
  ];
  await cluster.wait(HOUR);
  cluster.write(policy, 'kustomize-controller', {
    metadata: { managedFields: applied() },
    spec: { policy: { semver: { range: '1.0.0' } } },
  });
  await cluster.observe();
  await cluster.wait(3 * DAY);
  cluster.write(policy, 'kustomize-controller', {
    metadata: { labels: { tier: 'web' }, managedFields: applied() },
  });
  await cluster.observe();
  await cluster.restart();
  expect(person.holds('cart')).toMatchObject([{ kind: 'pin', since: formatTime(NOW + HOUR) }]);
});
