import { beforeAll, expect, it, vi } from 'vitest';
import { appsPage } from '@/lib/features/apps/app-list';
import { listAutomations } from '@/lib/features/automations/automation-list';
import { getReport } from '@/lib/features/findings/report';
import { overviewPage } from '@/lib/features/overview/overview';
import { RULES } from '@/lib/rules/registry';
import { breakRule } from '@/tests/support/broken-rule';
import { expectVerdict, NOW, reportOn } from '@/tests/support/cases';
import { chain, manifestText } from '@/tests/support/chain';
import { ask, seeingOnly } from '@/tests/support/demo';
import { serveFixed } from '@/tests/support/fixed-cluster';
import { builderFor } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { Watched } from '@/tests/support/watched';

const b = builderFor('2.8', () => NOW);
const serve = () =>
  serveFixed({
    objects: [...chain(b), ...running(b, 'source-controller')],
    files: { 'web.yaml': manifestText() },
  });

beforeAll(() => {
  vi.useFakeTimers({ toFake: ['Date'], now: NOW });
  return () => void vi.useRealTimers();
});

it('shows a healthy app as healthy while every rule runs', async () => {
  const admin = await serve();
  expect(ask(admin, overviewPage).verdict.level).toBe('healthy');
  expect(ask(admin, appsPage).counts.running).toBe(1);
});

it.each([
  ['automation-stalled', 'ImageUpdateAutomation', 'unknown'],
  ['scan-failing', 'ImageRepository', 'healthy'],
  ['policy-failing', 'ImagePolicy', 'healthy'],
  [RULES.find(({ checks }) => checks.Cluster)!.code, 'Cluster', 'unknown'],
] as const)('leaves no app green when %s throws on the %s', async (code, kind, automation) => {
  breakRule(code, kind);
  const admin = await serve();
  for (const asker of [admin, seeingOnly(admin, (namespace) => namespace === 'apps')]) {
    expect(ask(asker, overviewPage).verdict).toEqual({
      level: 'unknown',
      sentence: 'A check failed to run, so some problems may not be shown.',
    });
    expect(ask(asker, appsPage).counts).toMatchObject({ running: 0, unknown: 1 });
    expect(ask(asker, listAutomations).items[0]!.health.level).toBe(automation);
    expect(ask(asker, getReport).blindSpots).toMatchObject([{ checkFailed: true }]);
  }
});

it('keeps an incident open when its rule starts to throw', () => {
  const watched = new Watched('2.8', (build) => [
    ...build.flux(),
    build.automation('web', { ran: '2d' }),
  ]);
  watched.step = 20_000;
  watched.pass('5m');
  const isOpen = () =>
    watched.evaluator.incidents.recent.map(({ resolvedAt }) => resolvedAt === null);
  expect(isOpen()).toEqual([true]);
  breakRule('automation-stalled', 'ImageUpdateAutomation');
  const change = () => watched.put(watched.build.automation('web', { ran: '3d' }));
  expect(change).toThrow('The automation-stalled check failed on');
  watched.allowsFailedChecks = true;
  watched.pass('30m');
  expect([watched.findings, isOpen()]).toEqual([[], [true]]);
});

it('fails a case that expects no finding when its rule throws', () => {
  const quiet = { name: 'stays quiet', objects: chain, expected: [] };
  const run = () => expectVerdict(quiet, reportOn(chain(b)));
  expect(run).not.toThrow();
  breakRule('automation-stalled', 'ImageUpdateAutomation');
  expect(run).toThrow('The automation-stalled check failed on');
});
