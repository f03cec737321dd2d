// Measures the overview page in Chromium: how much it downloads, and how soon it shows a change.
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { chromium, type Page } from '@playwright/test';
import { quantile } from '@/lib/analysis/series/quantile';
import { formatTime, HOUR, SECOND } from '@/lib/text/time';
import config from '@/playwright.config.js';
import { asOwner } from '@/tests/browser/fixtures';
import { launch, until } from '@/tests/lab/processes';
import { median, print } from './figures';
import type { Fleet } from './fleet';
import type { Server } from './server';

const CHANGES = 60;
/**
 * The timeout is long because each write to an automation that lists 5,000 policies takes the API server
 * seconds.
 */
const LONGEST = 75 * SECOND;
const BUSY_RATE = 100;

async function openOverview(page: Page, server: Server) {
  const scripts: Promise<Buffer>[] = [];
  page.on('response', (response) => {
    if (response.request().resourceType() === 'script') scripts.push(response.body());
  });
  await Promise.all([page.waitForResponse('**/api/ui/stream'), asOwner(page).goto(server.url)]);
  const sizes = (await Promise.all(scripts)).map((script) => gzipSync(script).length);
  print('First-load JavaScript, gzipped', sizes.reduce((a, b) => a + b) / 1000, 'kB');
}

/**
 * Records when each change reaches the page and kubectl. Each change sets a unique `lastPushTime`, which
 * identifies it in both.
 */
async function noteArrivals(page: Page, fleet: Fleet, namespace: string) {
  const [onPage, inKubectl] = [new Map<string, number>(), new Map<string, number>()];
  await page.exposeFunction('note', (stamp: string, at: number) => onPage.set(stamp, at));
  await page.evaluate(`{
    const seen = new Set();
    new MutationObserver(() => {
      const row = document.querySelector('table a[href$="/automations/${namespace}/images"]')?.closest('tr');
      for (const { dateTime } of row?.querySelectorAll('time') ?? [])
        if (!seen.has(dateTime) && seen.add(dateTime)) note(dateTime, Date.now());
    }).observe(document.body, { subtree: true, childList: true, attributeFilter: ['datetime'] });
  }`);
  const kubectl = launch('kubectl', [
    ...['--kubeconfig', fleet.cluster.server.kubeconfig(), '-n', namespace],
    ...['get', 'imageupdateautomations', '--watch', '-o', 'jsonpath={.status.lastPushTime}{"\\n"}'],
  ]);
  kubectl.child.stdout.on('data', (lines) => {
    for (const stamp of String(lines).split('\n')) inKubectl.set(stamp, Date.now());
  });
  await until('kubectl', () => inKubectl.size > 0);
  return { onPage, inKubectl, kubectl };
}

async function timeChanges(page: Page, fleet: Fleet) {
  const team = fleet.teams[0]!;
  const { onPage, inKubectl, kubectl } = await noteArrivals(page, fleet, team.namespace);
  const failure = { reason: 'GitOperationFailed', message: 'connection reset', ago: '0' };
  const { conditions } = fleet.cluster.build.automation('', { failure }).status!;
  const firstPush = Date.now() - 2 * HOUR;
  const lags: number[] = [];
  Object.assign(fleet, { rate: BUSY_RATE, skippedTeam: team });
  const [writes, startedAt] = [fleet.writes, Date.now()];
  for (let change = 1; change <= CHANGES && Date.now() - startedAt < LONGEST; change += 1) {
    await sleep(300 + 400 * Math.random());
    const stamp = formatTime(firstPush - (firstPush % SECOND) + change * SECOND);
    // One change in four makes the automation fail, and the next makes it recover. Both take longer to
    // evaluate than a normal run.
    await fleet.cluster.writeStatus(team.automation([]), {
      lastPushTime: stamp,
      ...(change % 4 === 1 && { conditions }),
    });
    await until(`change ${change}`, () => onPage.has(stamp) && inKubectl.has(stamp), 20 * SECOND);
    lags.push(onPage.get(stamp)! - inKubectl.get(stamp)!);
  }
  print(
    'Changes made meanwhile',
    ((fleet.writes - writes) * SECOND) / (Date.now() - startedAt),
    'a second',
  );
  print('Page behind kubectl get --watch, median', median(lags), 'ms');
  print(
    'Page behind kubectl get --watch, p95',
    quantile(lags, 0.95),
    `ms, of ${lags.length} changes`,
  );
  Object.assign(fleet, { rate: null, skippedTeam: null });
  await kubectl.stop();
}

export async function benchBrowser(fleet: Fleet, server: Server) {
  const browser = await chromium.launch(config.use!.launchOptions);
  const page = await browser.newPage();
  await openOverview(page, server);
  await timeChanges(page, fleet);
  await browser.close();
}
