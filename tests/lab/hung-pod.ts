// Test setup: a controller with a hung worker behind a fake kubelet, watched by a Tagtrail that runs in this
// process.
import { pino } from 'pino';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { localCaller } from '@/lib/auth/caller';
import { listAudit } from '@/lib/features/audit/audit';
import { AutoRestarter } from '@/lib/server/auto-restart';
import { Runtime } from '@/lib/server/runtime';
import { createConnections } from '@/lib/sources/config/connect';
import { IN_MEMORY } from '@/lib/store/database';
import { Store } from '@/lib/store/store';
import { DAY } from '@/lib/text/time';
import { ask } from '@/tests/support/demo';
import { running } from '../support/pods';
import { TOKENS } from './api-server';
import { Cluster } from './cluster';
import { hungController, recording } from './http-stub';
import { Kubelet } from './kubelet';

export const NAME = 'image-automation-controller';
export const KEY = { cluster: 'lab', kind: 'Deployment', namespace: 'flux-system', name: NAME };
export const TARGET = { ...KEY, pod: `${NAME}-0` };

export let cluster: Cluster;
export let kubelet: Kubelet;

export function startLabForFile() {
  beforeAll(async () => {
    cluster = await Cluster.borrow('2.8');
    kubelet = await Kubelet.start(cluster.server);
  });
  afterEach(() => cluster.reset());
  afterAll(() => Promise.all([kubelet?.stop(), cluster?.server.stop()]));
}

/** Builds the controller's manifests. Its Lease is valid for an hour, because nothing here renews it. */
export function controller(options = {}) {
  const manifests = running(cluster.build, NAME, options);
  manifests[1].spec!.leaseDurationSeconds = 3600;
  return manifests;
}

export async function hang(edit?: (page: string) => string) {
  const b = cluster.build;
  const manifests = controller();
  await cluster.create(...manifests, b.git(), b.automation('a', { ran: '11m' }));
  const port = await hungController(edit);
  onTestFinished(port.stop);
  kubelet.pods.set(TARGET.pod, {
    port: port.port,
    log: () => recording('recordings/flux-2.2-log'),
  });
  const isDeleted = async () => 'deletionTimestamp' in (await cluster.get(manifests[2])).metadata;
  return { port, pod: manifests[2], isDeleted };
}

export async function start({
  store = new Store(IN_MEMORY),
  token = TOKENS.admin,
  noMetrics = false,
  readOnly = false,
  autoRestart = false,
} = {}) {
  const connections = createConnections({
    kubeconfig: cluster.server.kubeconfig({ user: { token } }),
    contexts: [],
    namespaces: [],
    noMetrics,
  });
  const settings = {
    isDemo: false,
    readOnly,
    autoRestart,
    retention: DAY,
    version: '0',
    root: '.',
  };
  const runtime = new Runtime(settings, store, connections, pino({ enabled: false }));
  const monitor = runtime.clusters[0]!;
  // Disable the auto-restarter's own ticks until the test enables them, so that they cannot race with the
  // test's ticks.
  const { tick } = AutoRestarter.prototype;
  const held = vi.spyOn(AutoRestarter.prototype, 'tick').mockResolvedValue();
  onTestFinished(() => held.mockRestore());
  runtime.start();
  onTestFinished(() => runtime.stop());
  await expect.poll(() => monitor.isReady && !monitor.collector?.isStarting).toBe(true);
  monitor.refresh(Infinity);
  const viewer = { runtime, caller: localCaller(connections) };
  return {
    viewer,
    monitor,
    tick: () => tick.call(runtime.restarters.get(monitor)!),
    letItTick: () => held.mockRestore(),
    audit: () => ask(viewer, listAudit).items,
  };
}

export async function letTenantRead() {
  const rbac = 'rbac.authorization.k8s.io';
  const metadata = { name: 'reader' };
  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['list', 'watch'] }];
  const binding = {
    metadata,
    roleRef: { apiGroup: rbac, kind: 'ClusterRole', ...metadata },
    subjects: [{ kind: 'User', name: 'tenant' }],
  };
  await cluster.server.request('POST', `/apis/${rbac}/v1/clusterroles`, { metadata, rules });
  await cluster.server.request('POST', `/apis/${rbac}/v1/clusterrolebindings`, binding);
}
