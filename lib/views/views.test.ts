// The views, and the demo that they are shown on.
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { reconcile } from '@/lib/actions/reconcile';
import { DAY, formatTime, HOUR } from '@/lib/text/time';
import { briefly, topicOf } from '@/tests/support/cases';
import { demoViewer, seeingOnly } from '@/tests/support/demo';
import { adviceView } from './advice';
import { auditView } from './audit';
import { automationView } from './automation';
import { automationsView } from './automation-list';
import { incidentsPageView, incidentsView } from './incidents';
import { objectsView } from './objects';
import { overviewView } from './overview';
import { ownMetricsView } from './own-metrics';
import { reportView } from './report';
import { searchView } from './search';
import { timelineView } from './timeline';
import type { Viewer } from './viewer';

const PAYMENTS = { cluster: 'demo', namespace: 'payments', name: 'images' };
let viewer: Viewer;

beforeAll(async () => {
  viewer = await demoViewer();
});
afterAll(() => viewer.runtime.stop());

describe('the demo', () => {
  it('has its planned faults and no others', () => {
    const { findings, blindSpots } = reportView(viewer);
    expect(blindSpots).toEqual([]);
    expect(briefly(findings)).toEqual([
      'critical automation-failing/git-read-only images',
      'critical automation-stalled/hung-run images',
      'critical memory-growth helm-controller',
      'critical policy-failing/no-matching-tag embeddings',
      'critical worker-stuck image-automation-controller',
      'info memory-growth image-automation-controller',
      'info suspended images',
      'warning controller-restarting/oom-killed helm-controller',
      'warning cpu-throttled helm-controller',
      'warning descriptor-leak source-controller',
      'warning goroutine-leak source-controller',
      ...['dashboards', 'log-store', 'tracing', 'uptime'].map(
        (name) => `warning helm-release-stuck/retry-loop ${name}`,
      ),
      'warning scan-failing/registry-rate-limit redis',
    ]);
    expect(new Set(briefly(findings, 'advice').map((line) => line.split(' ')[1]))).toEqual(
      new Set(['interval-too-short', 'interval-too-long', 'timeout-too-tight', 'duplicate-scan']),
    );
    expect(briefly(findings, 'receivers').filter((line) => !line.includes('uncovered'))).toEqual([
      'critical receiver-setup/wildcard-without-labels registry',
      'warning receiver-setup/deliveries-failing registry',
      'warning receiver-setup/events-miss-image-push registry',
    ]);
    expect(overviewView(viewer, {}).verdict).toEqual({
      level: 'critical',
      sentence: 'Updates have stopped for 8 of 40 apps.',
    });
  });

  it('has a week of history, in which a hang ends in a failure and then a recovery', () => {
    const { items } = timelineView(viewer, PAYMENTS, { limit: '1000' });
    const troubles = items
      .map(({ type }) => type)
      .filter((type) => ['stall', 'failure', 'recovery', 'gap'].includes(type));
    // A new tag in the middle of a run of failures splits it.
    expect(troubles.reverse().filter((type, index) => type !== troubles[index - 1])).toEqual([
      'stall',
      'failure',
      'recovery',
      'stall',
      'recovery',
      'failure',
      'recovery',
      'stall',
    ]);
    expect(Date.now() - Date.parse(items.at(-1)!.at)).toBeGreaterThan(6.9 * DAY);
  });

  it('answers a reconcile', async () => {
    const { ids } = await reconcile(viewer.runtime, viewer.caller, {
      ...PAYMENTS,
      namespace: 'mobile',
      kind: 'ImageUpdateAutomation',
    });
    await expect
      .poll(() => viewer.runtime.store.audit.get(ids[0]!)!.outcome, { timeout: 30_000 })
      .toBe('succeeded');
  });
});

it('filters findings', () => {
  const codes = (query: Record<string, string>) =>
    reportView(viewer, query)
      .findings.filter((finding) => topicOf(finding) === 'faults')
      .map(({ code }) => code);
  expect(codes({ namespace: 'payments', cluster: 'demo' })).toEqual(['automation-stalled']);
  expect(codes({ severity: 'warning,info', namespace: 'platform,billing,payments' })).toEqual([
    'scan-failing',
    'suspended',
  ]);
  expect(codes({ code: 'suspended' })).toEqual(['suspended']);
  expect(() => codes({ severity: 'dire' })).toThrow('Parameter "severity"');
});

it('pages lists', () => {
  const { items, total } = automationsView(viewer, { limit: '2', offset: '1' });
  expect([items.map(({ namespace }) => namespace), total]).toEqual([['data', 'identity'], 12]);
  expect(() => automationsView(viewer, { limit: '-1' })).toThrow('Parameter "limit"');
});

it('includes in a time range the entries that reach into it', () => {
  const { items } = timelineView(viewer, PAYMENTS, { from: formatTime(Date.now() - HOUR) });
  expect(items.at(-1)).toMatchObject({ type: 'stall', until: null });
  expect(() => timelineView(viewer, PAYMENTS, { from: 'yesterday' })).toThrow('RFC 3339');
});

it('draws the last 11 hours of a strip as stalled', () => {
  const [row] = overviewView(viewer, { q: 'ledger' }).automations.items;
  expect(row!.strip.cells).toHaveLength(48);
  expect(new Set(row!.strip.cells.slice(-22))).toEqual(new Set(['stall']));
  expect(row!.strip.cells.slice(0, 24)).not.toContain('stall');
});

it('finds by image and by commit', () => {
  expect(searchView(viewer, { q: 'library/redis' }).map(({ group }) => group)).toEqual([
    'image repositories',
    'policies',
  ]);
  const commit = automationsView(viewer, { namespace: 'payments' }).items[0]!.lastPushCommit!;
  expect(searchView(viewer, { q: commit.slice(0, 7) })[0]!.label).toBe('payments/images');
});

it('shows a caller nothing of, and lets them do nothing in, a namespace they may not see', async () => {
  const tenant = seeingOnly(viewer, (namespace) => namespace !== 'payments');
  const target = { ...PAYMENTS, kind: 'ImageUpdateAutomation' };
  expect((await reconcile(tenant.runtime, tenant.caller, target)).error).toContain('There is no');
  const views = [
    reportView,
    overviewView,
    automationsView,
    objectsView,
    auditView,
    searchView,
    adviceView,
    incidentsView,
    incidentsPageView,
  ];
  for (const view of views) expect(JSON.stringify(view(viewer, {}))).toContain('payments');
  for (const view of views) expect(JSON.stringify(view(tenant, {}))).not.toContain('payments');
  expect(() => automationView(tenant, PAYMENTS, {})).toThrow('There is no automation');
});

it('reports a cluster as down while it cannot be judged', async () => {
  const isUp = async () =>
    /^tagtrail_cluster_up\S* (\d)/m.exec((await ownMetricsView(viewer)).text)![1];
  const monitor = viewer.runtime.clusters[0]!;
  expect(await isUp()).toBe('1');
  vi.spyOn(monitor.connection.api, 'now').mockImplementationOnce(() => {
    throw new Error('broken');
  });
  monitor.refresh();
  expect(await isUp()).toBe('0');
});
