// Tests scraping, logs, goroutine dumps and restarts, through a real API server and a fake kubelet.
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { automationLog } from '@/lib/features/automations/automation-log';
import { capture } from '@/lib/features/controllers/capture';
import { capturePage, dumpFile } from '@/lib/features/controllers/captures';
import { restart } from '@/lib/features/controllers/restart';
import { shellData } from '@/lib/features/shell/shell';
import { getTimeline } from '@/lib/features/timeline/timeline';
import type { Pod } from '@/lib/model/controller-objects';
import { AUTO_RESTART_ACTOR } from '@/lib/server/restart-budget';
import { HttpApi } from '@/lib/sources/kube/http-api';
import { findTargets } from '@/lib/sources/kube/kubeconfig';
import { Store } from '@/lib/store/store';
import { MINUTE } from '@/lib/text/time';
import { ask } from '@/tests/support/demo';
import { TOKENS } from '../lab/api-server';
import { recording } from '../lab/http-stub';
import {
  cluster,
  controller,
  hang,
  KEY,
  kubelet,
  letTenantRead,
  NAME,
  start,
  startLabForFile,
  TARGET,
} from '../lab/hung-pod';
import { tagtrail } from '../lab/tagtrail';
import { briefly, parseAll } from '../support/cases';
import { running } from '../support/pods';
import { scratch } from '../support/scratch';

const A = { cluster: 'lab', namespace: 'apps', name: 'a' };
const HUNG = ['critical automation-stalled/hung-run a', `critical worker-stuck ${NAME}`];

startLabForFile();

describe('with no Prometheus', () => {
  it('scrapes through a port-forward, in check too', async () => {
    await hang();
    const { stdout, code } = await tagtrail([
      'check',
      '-o',
      'json',
      '--kubeconfig',
      cluster.server.kubeconfig(),
    ]);
    const { findings, blindSpots } = JSON.parse(stdout);
    expect([code, briefly(findings)]).toEqual([1, HUNG]);
    expect(JSON.stringify(findings)).toContain('4 of 4 busy, 2 in the queue');
    expect(blindSpots).toMatchObject([
      { source: 'metrics', message: expect.stringContaining('this command scrapes only once') },
    ]);
  });

  it('dials the pod’s own address and port from inside the cluster', async () => {
    const { port } = await hang();
    const [target] = findTargets({ kubeconfig: cluster.server.kubeconfig(), contexts: [] });
    const [pod] = parseAll([controller({ args: [`--metrics-addr=:${port.port}`] })[2]]) as Pod[];
    kubelet.requests.length = 0;
    let page = '';
    for await (const piece of new HttpApi({ ...target!, context: null }).podGet(pod!, {
      path: '/metrics',
      timeout: MINUTE,
    }))
      page += piece;
    expect([page.includes('go_goroutines 86'), kubelet.requests]).toEqual([true, []]);
  });

  it.each([
    ['a closed port', undefined, 'connection refused'],
    [
      'a page that is no metrics',
      () => '<html></html>',
      'does not serve any Flux controller metrics',
    ],
  ])('reports %s as a blind spot', async (_, edit, words) => {
    await hang(edit);
    if (!edit) kubelet.pods.delete(TARGET.pod);
    const { monitor } = await start();
    expect(monitor.current.blindSpots).toMatchObject([
      { source: 'metrics', message: expect.stringContaining(words) },
    ]);
    expect(briefly(monitor.current.findings)).toEqual([HUNG[0]]);
  });
});

it('shows an automation its own log lines, from before its last run', async () => {
  await hang();
  const log = await ask((await start()).viewer, automationLog, A);
  expect(log).toMatchObject({ problem: null, isStalled: true });
  expect(new Set(log.lines.map(({ object }) => object!.name))).toEqual(new Set(['a']));
  expect(log.lines.at(-1)!.message).toBe('attempting to clone git repository');
  expect(kubelet.requests.findLast((url) => url.includes('Logs'))).toMatch(
    /containerLogs\/flux-system\/.*\/manager\?sinceTime=/,
  );
});

describe('restarting', () => {
  it('saves the evidence, deletes the leader and follows until the automation runs', async () => {
    const { pod, isDeleted } = await hang();
    const { audit, viewer } = await start();
    const results = await Promise.all([
      ask(viewer, restart, { target: TARGET }),
      ask(viewer, restart, { target: TARGET }),
    ]);
    expect(results.map(({ error }) => error)).toEqual([
      null,
      'This controller is already being restarted.',
    ]);
    expect(await isDeleted()).toBe(true);
    expect(audit()[1]).toMatchObject({
      outcome: 'requested',
      evidenceHref: expect.stringMatching(/^\/controllers\/captures\/\d+$/),
    });
    // Take the capture's id from the audit record, because the incident may have saved another dump earlier.
    const id = audit()[1]!.evidenceHref!.split('/').at(-1);
    expect(ask(viewer, capturePage, { id })).toMatchObject({
      signatures: [{ signature: 'git-clone-blocked' }],
      log: { length: 7 },
      problems: [],
    });
    expect(await ask(viewer, dumpFile, { id }).text()).toBe(recording('goroutines/hung-debug2'));

    const [, lease, next] = controller({
      holder: `${NAME}-1`,
      pod: { name: `${NAME}-1`, started: '0' },
    });
    await cluster.delete(pod);
    await cluster.create(next);
    await cluster.patch(lease, {
      spec: { ...lease.spec, acquireTime: new Date().toISOString().replace('Z', '000Z') },
    });
    await expect.poll(() => audit()[1]!.outcome).toBe('handled');
    expect((await ask(viewer, restart, { target: TARGET })).error).toContain(
      'is no longer the leader',
    );
    await cluster.answer(cluster.build.automation('a'));
    await expect.poll(() => audit()[2]!.detail).toBe('1 stalled automation has run again.');
    const types = () => ask(viewer, getTimeline, A).items.map(({ type }) => type);
    await expect
      .poll(
        () =>
          types()
            .filter((type) => type !== 'run')
            .reverse(),
        { timeout: 10_000 },
      )
      .toEqual(['stall', 'action', 'restart', 'recovery']);
  });

  it('restarts a pod that gives no evidence, but captures nothing from it', async () => {
    const { isDeleted } = await hang();
    kubelet.pods.delete(TARGET.pod);
    const { viewer, audit } = await start();
    expect((await ask(viewer, capture, { target: TARGET })).error).toContain('connection refused');
    await ask(viewer, restart, { target: TARGET });
    expect([await isDeleted(), audit()[0]!.detail]).toEqual([
      true,
      expect.stringContaining('Could not read a goroutine dump or the log'),
    ]);
  });

  it('under --read-only captures a dump but deletes nothing', async () => {
    const { isDeleted } = await hang();
    const { viewer, audit } = await start({ readOnly: true });
    await ask(viewer, capture, { target: TARGET });
    await ask(viewer, restart, { target: TARGET });
    expect(audit().map(({ action, outcome }) => `${action} ${outcome}`)).toEqual([
      'restart denied',
      'capture succeeded',
    ]);
    expect(await isDeleted()).toBe(false);
  });

  it('names the rights that it lacks', async () => {
    const { isDeleted } = await hang();
    await letTenantRead();
    const { audit, viewer, monitor } = await start({ token: TOKENS.tenant });
    await expect
      .poll(() => monitor.current.blindSpots.map(({ message }) => message))
      .toEqual([expect.stringContaining('pods/portforward')]);
    expect((await ask(viewer, automationLog, A)).problem).toContain('Grant get on pods/log');
    await ask(viewer, restart, { target: TARGET });
    expect([audit()[0]!.outcome, await isDeleted()]).toEqual(['denied', false]);
  });
});

describe('--auto-restart', () => {
  it.each([
    ['metrics', false, 'A worker has been stuck on a single run for 11m 2s.'],
    ['a dump', true, 'A goroutine dump shows that a Git operation has been blocked for 5m.'],
  ])('acts on a hang confirmed by %s', async (_, noMetrics, reason) => {
    const { isDeleted } = await hang();
    const { audit, letItTick } = await start({ autoRestart: true, noMetrics });
    letItTick();
    await expect
      .poll(audit)
      .toMatchObject([
        { actor: AUTO_RESTART_ACTOR, action: 'restart', reason, outcome: 'requested' },
      ]);
    expect(await isDeleted()).toBe(true);
  });

  it.each([
    ['metrics', false],
    ['a dump', true],
  ])('does not restart for a stall that %s cannot confirm', async (_, noMetrics) => {
    await hang((page) =>
      page.replace(/(longest_running\S+) .*/, '$1 125').replace(/, \d+ minutes/g, ', 2 minutes'),
    );
    const { audit, tick, monitor } = await start({ autoRestart: true, noMetrics });
    await tick();
    expect([briefly(monitor.current.findings), audit()]).toEqual([[HUNG[0]], []]);
  });

  it('uses the hung controller’s own metrics when another controller cannot be scraped', async () => {
    await hang((page) => (page.startsWith('goroutine') ? '' : page));
    await cluster.create(...running(cluster.build, 'helm-controller'));
    const { audit, monitor, letItTick } = await start({ autoRestart: true });
    letItTick();
    expect(monitor.current.blindSpots).toMatchObject([{ source: 'metrics' }]);
    await expect.poll(audit).toMatchObject([{ action: 'restart', outcome: 'requested' }]);
  });

  it('cancels the restart when the hang ends while the evidence is being saved', async () => {
    const { isDeleted } = await hang();
    const { audit, monitor, tick } = await start({ autoRestart: true });
    const { api } = monitor.connection;
    const podLog = api.podLog.bind(api);
    api.podLog = async function* (...args) {
      await cluster.answer(cluster.build.automation('a'));
      await expect.poll(() => briefly(monitor.current.findings)).not.toContain(HUNG[0]);
      yield* podLog(...args);
    };
    await tick();
    expect([audit()[0]!.outcome, await isDeleted()]).toEqual(['cancelled', false]);
  });

  it('does not act on stale data after losing access to the cluster', async () => {
    await hang();
    const { audit, tick, monitor } = await start({ autoRestart: true });
    const { snapshot } = monitor.current;
    monitor.current = {
      ...monitor.current,
      snapshot: {
        ...snapshot,
        sources: snapshot.sources.map((source) => ({ ...source, state: 'failing' })),
      },
    };
    await tick();
    expect(audit()).toEqual([]);
  });

  it.each([
    ['waits', ['succeeded'], []],
    [
      'gives up once, and loudly',
      ['failed', 'failed'],
      [expect.stringContaining('Tagtrail has stopped restarting')],
    ],
  ] as const)(
    'remembers earlier restarts from the database, and %s',
    async (_, outcomes, notices) => {
      const { isDeleted } = await hang();
      const file = join(scratch(), 'tagtrail.db');
      const earlier = new Store(file);
      for (const outcome of outcomes) {
        const id = earlier.audit.begin({
          ...KEY,
          at: Date.now() - 10 * MINUTE,
          actor: AUTO_RESTART_ACTOR,
          action: 'restart',
          reason: null,
        });
        earlier.audit.update(id, { outcome, detail: '', following: null }, Date.now());
      }
      earlier.close();
      const { audit, tick, viewer } = await start({ autoRestart: true, store: new Store(file) });
      await tick();
      await tick();
      expect(ask(viewer, shellData).notices.map(({ text }) => text)).toEqual(notices);
      expect([audit().length, await isDeleted()]).toEqual([
        outcomes.length + notices.length,
        false,
      ]);
    },
  );
});
