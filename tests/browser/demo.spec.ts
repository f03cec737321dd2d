// Tests navigation and the main features of each page, using the demo cluster.
import { readFileSync } from 'node:fs';
import axe from 'axe-core';
import { HOUR } from '@/lib/text/time';
import { Served } from '../lab/tagtrail';
import { expect, test } from './fixtures';

const PAYMENTS = '/clusters/demo/automations/payments/images';
const PAGES = [
  '/',
  PAYMENTS,
  `${PAYMENTS}?tab=sources`,
  `${PAYMENTS}?tab=yaml`,
  `${PAYMENTS}?tab=log`,
  '/versions',
  '/holds',
  '/report',
  '/releases',
  '/apps',
  '/clusters/demo/apps/booking/pricing',
  '/controllers',
  '/controllers/captures/2',
  '/incidents',
  '/advice',
  '/receivers',
  '/objects',
  '/audit',
  '/status',
  '/docs/findings',
];

let served: Served;
test.beforeAll(async () => {
  served = await Served.start('--demo');
});
test.afterAll(() => served?.stop());

const WCAG = { runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'] };
const COLOURS = { runOnly: ['color-contrast', 'link-in-text-block'] };
const ALL_BUT_COLOURS = { ...WCAG, rules: { 'color-contrast': { enabled: false } } };

// Each page is loaded once and checked in three ways. Dark mode changes only colours, so only colours are
// checked there. A narrow screen changes everything except colours. Axe checks those two only with ALL_CASES.
// Last, the page's width is checked on a phone with large text.
const LOOKS = [
  ['light', 1280, WCAG],
  ['dark', 1280, COLOURS],
  ['light', 390, ALL_BUT_COLOURS],
] as const;

test('every page shows the Demo badge, fits the screen and passes axe in light, dark and phone layouts', async ({
  page,
}) => {
  test.slow();
  const { items } = await served.json<{ items: { id: string }[] }>('/api/v1/incidents');
  const { id } = items.at(-2)!;
  await page.emulateMedia({ reducedMotion: 'reduce' });
  for (const path of [...PAGES, `/incidents/${id}`, `/api/ui/snapshot?subject=incident&id=${id}`]) {
    await page.goto(served.url + path);
    await expect(page.getByText('Demo', { exact: true })).toBeVisible();
    if (path.startsWith(PAYMENTS)) await expect(page.locator('[data-entry=stall]')).toBeVisible();
    if (path.endsWith('log'))
      await expect(
        page.getByText('The last log line before this automation stalled'),
      ).toBeVisible();
    if (path === '/controllers') await expect(page.locator('.recharts-area')).toHaveCount(7);
    await page.evaluate(axe.source);
    for (const [colorScheme, width, checks] of LOOKS) {
      const where = `${path}, ${colorScheme} at ${width} px`;
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 900 });
      await expect
        .poll(() => page.evaluate(() => document.documentElement.scrollWidth), where)
        .toBeLessThanOrEqual(width);
      if (checks !== WCAG && !process.env.ALL_CASES) continue;
      await page.evaluate(
        'document.getAnimations().filter((each) => each instanceof CSSTransition).forEach((each) => each.finish())',
      );
      const { violations } = await page.evaluate<axe.AxeResults>(
        `axe.run(${JSON.stringify({ ...checks, resultTypes: ['violations'] })})`,
      );
      expect(
        violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        where,
      ).toEqual([]);
    }
    await page.evaluate("document.documentElement.style.fontSize = '200%'");
    await expect
      .poll(
        () => page.evaluate(() => document.documentElement.scrollWidth),
        `${path} with large text`,
      )
      .toBeLessThanOrEqual(390);
    await page.setViewportSize({ width: 1280, height: 900 });
  }
});

test('pages are rendered on the server', async ({ browser }) => {
  const page = await (await browser.newContext({ javaScriptEnabled: false })).newPage();
  await page.goto(served.url + PAYMENTS);
  await expect(page.getByText('though Flux still says Ready')).toBeVisible();
  await page.context().close();
});

test('a finding links to its section of the manual', async ({ page }) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url)]);
  await page.getByRole('button', { name: 'Stalled on a hung run' }).click();
  await page.getByRole('link', { name: 'About automation-stalled' }).click();
  await expect(page.getByRole('heading', { name: 'automation-stalled' })).toBeInViewport();
});

test('every page links to the glossary, and each linked term is defined there', async ({
  page,
}) => {
  const anchors = new Set<string>();
  for (const path of PAGES) {
    const html = await served.html(path);
    expect(html, path).toContain('href="/docs/glossary"');
    for (const [, anchor] of html.matchAll(/href="\/docs\/glossary#([\w-]+)"/g))
      anchors.add(anchor!);
  }
  await page.goto(`${served.url}/holds`);
  await page.getByRole('link', { name: 'pin', exact: true }).click();
  await expect(page.getByRole('heading', { name: 'Pin', exact: true })).toBeInViewport();
  expect(anchors).toContain('marker');
  for (const anchor of anchors) await expect(page.locator(`h2#${anchor}`)).toHaveCount(1);
});

test('filters are kept in the URL', async ({ page }) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url)]);
  await page.getByLabel('Filter by name or app').fill('paym');
  await expect(page).toHaveURL(/q=paym/);
  const rows = page.getByRole('table').filter({ hasText: 'Last 24 hours' }).getByRole('row');
  await expect(rows).toHaveCount(2);
  await page.reload();
  await expect(rows.last()).toContainText('payments/images');
});

test('an outdated image leads to a search of all its tags', async ({ page }) => {
  await page.goto(`${served.url}/versions?show=outdated`);
  await page
    .getByRole('row', { name: /scheduler/ })
    .getByRole('link', { name: /outside the range/ })
    .click();
  await page.getByLabel('Search by tag or commit').fill('pr-799');
  await expect(page.getByRole('row', { name: /pr-799/ })).toContainText('Not a version');
});

test('the timeline zooms by dragging, and Back undoes it', async ({ page }) => {
  await page.goto(`${served.url}${PAYMENTS}?range=7d`);
  const stalls = page.locator('[data-entry=stall]');
  await expect(stalls).toHaveCount(3);
  await stalls.last().hover();
  await expect(page.locator('.recharts-tooltip-wrapper')).toContainText('Stalled on a hung run');
  // The chart's marks are recreated as time passes, so find and measure the element in one step.
  const box = await page.evaluate<DOMRect>(
    "document.querySelector('[data-entry=stall]').getBoundingClientRect().toJSON()",
  );
  await page.mouse.move(box.x - 20, box.y);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width + 20, box.y, { steps: 4 });
  await page.mouse.up();
  await expect(page).toHaveURL(/from=.*to=/);
  await expect(stalls).toHaveCount(1);
  await expect(page.getByRole('list', { name: 'History' })).toContainText(
    'Recovered after stalling for',
  );
  await page.goBack();
  await expect(stalls).toHaveCount(3);
});

test('the timeline pans by keyboard and pointer, and can return to the current time', async ({
  page,
}) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url + PAYMENTS)]);
  await page.getByRole('button', { name: 'Zoom in' }).click();
  await expect(page).toHaveURL(/range=720m/);
  await expect(page.getByText(/UTC · live/)).toBeVisible();
  const chart = page.getByRole('img', { name: /^Timeline of runs/ });
  const end = () => Date.parse(new URL(page.url()).searchParams.get('to') ?? '');
  await chart.press('ArrowLeft');
  // Next can put the previous address back for a moment, until it has rendered the new one.
  let before = NaN;
  await expect.poll(() => (before = end())).toBeLessThan(Date.now() - 2.9 * HOUR);
  await expect(page.getByRole('button', { name: 'Back to now' })).toBeVisible();
  await expect(chart).toHaveAttribute('aria-busy', 'false');
  const { x, y, height } = (await chart.boundingBox())!;
  await page.mouse.move(x + 300, y + height - 10);
  await page.mouse.down();
  await page.mouse.move(x + 600, y + height - 10, { steps: 4 });
  await page.mouse.up();
  await expect.poll(end).toBeLessThan(before - HOUR);
  await page.getByRole('button', { name: 'Back to now' }).press('Enter');
  await expect(page).toHaveURL(/\?range=720m$/);

  // The button keeps the focus, and now fixes the range. The page shows that the new range is loading.
  await expect(page.getByText(/UTC · live/)).toBeVisible();
  await page.route('**/api/ui/automation?*from=*', () => undefined);
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/\?from=.*to=/);
  await expect(chart).toHaveAttribute('aria-busy', 'true');
});

test('Enter in search opens the first result for the typed text, even if the results arrive late', async ({
  page,
}) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url)]);
  await page.keyboard.press('/');
  await expect(page.getByRole('option', { selected: true }).last()).toBeVisible();
  await page.route(
    '**/api/ui/search?*',
    (route) => void setTimeout(() => route.continue().catch(() => undefined), 300),
  );
  await page.getByRole('combobox', { name: 'Search' }).fill('booking/pricing');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/apps\/booking\/pricing/);

  // The app's destinations can be chosen by keyboard too.
  await page.getByRole('button', { name: /^staging ?, booking-staging/ }).press('Enter');
  await expect(page.getByRole('link', { name: 'Automation booking/staging' })).toBeVisible();
});

test('a rollback is one step from the finding, and copies without a clipboard API', async ({
  page,
}) => {
  await page.addInitScript("Object.defineProperty(navigator, 'clipboard', {})");
  await Promise.all([
    page.waitForResponse('**/api/ui/stream'),
    page.goto(`${served.url}/?owner=search`),
  ]);
  await page.getByRole('link', { name: /^Roll back to / }).click();
  const dialog = page.getByRole('dialog', { name: /^Roll back to / });
  await dialog.getByText('Pin in Git instead').click();
  await expect(dialog).toContainText('clusters/demo/search/image-automation.yaml');
  await dialog.getByRole('button', { name: 'Copy patch' }).first().click();
  await expect(dialog.getByRole('button', { name: 'Copied' })).toBeVisible();
});

test('the owner filter applies to every list, and is remembered', async ({ page }) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url)]);
  await page.getByLabel('Owner').selectOption('payments');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(
    /^Updates have stopped for [1-4] of 12 apps/,
  );
  await page.getByRole('link', { name: /^4 Stuck/ }).click();
  await expect(page.getByRole('row')).toHaveCount(5);
  await page.goto(`${served.url}/versions`);
  await expect(page.getByRole('row')).toContainText([
    'prod',
    'checkout',
    'fraud-scorer',
    'ledger',
    'refunds',
  ]);
  await expect(page.getByRole('row')).toHaveCount(5);
  await page.getByRole('link', { name: 'Report' }).click();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'CSV' }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8').match(/^"Owners","\w+/gm)).toEqual([
    '"Owners","payments',
  ]);

  // A date can be typed digit by digit, although it is invalid after a leading zero.
  const year = new Date(Date.now() - 90 * 24 * HOUR).getUTCFullYear();
  await page.getByLabel('First day').pressSequentially(`0101${year}`);
  await expect(page).toHaveURL(new RegExp(`from=${year}-01-01`));
  await expect(page.getByLabel('First day')).toHaveValue(`${year}-01-01`);
});

test('Freeze lists the automations to suspend and marks their apps Frozen, and Thaw ends the freeze', async ({
  page,
}) => {
  await Promise.all([
    page.waitForResponse('**/api/ui/stream'),
    page.goto(`${served.url}/versions?environment=staging`),
  ]);
  const [dialog, staging] = [
    page.getByRole('dialog'),
    page.getByRole('list', { name: 'Environments' }),
  ];
  await staging.getByRole('button', { name: 'Freeze' }).click();
  await expect(dialog).toContainText(/suspends 2 automations.*staging\/images24 apps/);
  await dialog.getByLabel('Reason').fill('Load test');
  await dialog.getByRole('button', { name: '+4h' }).click();
  await dialog.getByRole('button', { name: 'Freeze' }).click();
  await expect(staging).toContainText(
    /Load test.*by demo. Ends in 4h.*Suspended: 2 of 2 automations/,
  );
  await expect(page.getByRole('row', { name: 'login' })).toContainText('Frozen');

  await page.goto(`${served.url}/clusters/demo/automations/staging/images`);
  await page.getByRole('button', { name: 'Resume' }).first().click();
  await expect(dialog).toContainText('This makes an exception to the freeze of staging');
  await dialog.getByRole('button', { name: 'Resume during the freeze' }).click();
  await expect(page.getByText('Resumed as an exception to a freeze')).toBeVisible();

  await page.goto(`${served.url}/versions?environment=staging`);
  await expect(staging).toContainText(/Partly frozen.*staging\/images was resumed by demo/);
  await staging.getByRole('button', { name: 'Thaw' }).click();
  await dialog.getByRole('button', { name: 'Thaw' }).click();
  await expect(page.getByRole('row', { name: 'login' })).not.toContainText('Frozen');
});

test('a timeline without entries still has a time axis', async ({ page }) => {
  const times = page.locator('.recharts-xAxis-tick-labels text');
  await page.goto(`${served.url}${PAYMENTS}?from=2020-01-01T00:00:00Z&to=2020-01-02T00:00:00Z`);
  await expect(page.getByText('No history in this time range')).toBeVisible();
  await expect(times.first()).toBeVisible();

  await page.goto(`${served.url}/incidents`);
  await page.getByRole('link', { name: 'Goroutines are leaking: source-controller' }).click();
  await expect(page.getByRole('img', { name: 'Chart: Goroutines' })).toBeVisible();
  await expect(times.first()).toBeVisible();
  await expect(page.getByRole('img', { name: /^Timeline of runs/ })).toHaveCount(0);
});

test('search works from the keyboard', async ({ page }) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url)]);
  await page.keyboard.press('/');
  await page.getByRole('combobox', { name: 'Search' }).fill('library/redis');
  await expect(
    page.getByRole('option', { selected: true }).filter({ hasText: 'platform/redis' }),
  ).toBeVisible();
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/apps\/platform\/redis/);
  await expect(page.getByText('Registry is rate limiting').first()).toBeVisible();
});

test('the chosen theme survives a reload', async ({ page }) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url)]);
  await page.getByRole('button', { name: 'Switch between light and dark' }).click();
  await page.reload();
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(12, 13, 16)');
});

test('a controller’s charts follow one cursor, and project its memory to the limit', async ({
  page,
}) => {
  await Promise.all([
    page.waitForResponse('**/api/ui/stream'),
    page.goto(`${served.url}/controllers`),
  ]);
  await page.getByRole('button', { name: /^helm-controller/ }).click();
  await expect(page).toHaveURL(/controller=flux-system(\/|%2F)helm-controller/);
  const memory = page.getByRole('figure').filter({ hasText: 'Working set' });
  await expect(memory).toContainText(/Trend: reaches the limit in about \d+ hours/);
  const latest = await memory.locator('figcaption').innerText();
  await page.getByRole('img', { name: 'Chart: Goroutines' }).hover();
  await expect(page.locator('[data-cursor]')).toHaveCount(7);
  await expect(memory.locator('figcaption')).not.toHaveText(latest, { useInnerText: true });
});

test('a captured dump groups the leak, and can be downloaded', async ({ page }) => {
  await Promise.all([
    page.waitForResponse('**/api/ui/stream'),
    page.goto(`${served.url}/controllers?controller=flux-system/source-controller`),
  ]);
  await page.getByRole('button', { name: 'Capture a dump' }).click();
  await page.getByRole('link', { name: 'Open the dump' }).click();
  await expect(page.getByText('Open SSH connections')).toBeVisible();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Download the dump' }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/^goroutine 1 \[/);
});

test('the log is read once, not at every change', async ({ page }) => {
  let reads = 0;
  page.on('request', (request) => (reads += Number(request.url().includes('/api/ui/log'))));
  await page.goto(`${served.url}${PAYMENTS}?tab=log`);
  await expect(page.getByRole('list', { name: 'Log' })).toBeVisible();
  for (let change = 0; change < 2; change += 1)
    await page.waitForResponse('**/api/ui/automation?*');
  expect(reads).toBe(1);
  await page.getByRole('button', { name: 'Read the log again' }).click();
  await expect.poll(() => reads).toBe(2);
});

test('advice shows a diff, and What if recomputes', async ({ page }) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(`${served.url}/advice`)]);
  const diff = page.getByRole('group', { name: 'Diff' });
  await expect(diff.getByRole('link').first()).toHaveAttribute(
    'href',
    /gitlab.*\/-\/blob\/main\/clusters\/demo\/.*#L\d+$/,
  );
  await expect(diff).toContainText('interval: ');
  const git = page.getByRole('row').filter({ hasText: 'gitlab.example.com' });
  await expect(git).toContainText('Same');
  await page.getByRole('slider', { name: 'Automations run every' }).press('End');
  await expect(page).toHaveURL(/automation=24h/);
  await expect(git.getByRole('img', { name: 'Down' })).toBeVisible();
  await expect(page.getByRole('row').filter({ hasText: 'for the median app' })).toContainText(
    'Same',
  );

  // Reset disappears when it is pressed, and the next control takes the focus.
  await page.getByRole('button', { name: 'Reset' }).press('Enter');
  await expect(page.getByRole('slider', { name: 'Automations run every' })).toBeFocused();
});

test('a source without a webhook gets a Receiver for the sender that is picked', async ({
  page,
}) => {
  await Promise.all([
    page.waitForResponse('**/api/ui/stream'),
    page.goto(`${served.url}/receivers?q=redis`),
  ]);
  await page.getByRole('button', { name: 'Add a Receiver for platform/redis' }).click();
  await expect(page.getByRole('dialog')).toContainText('type: dockerhub');
  await page.getByLabel('Who sends the webhook').selectOption('Harbor');
  await expect(page.getByRole('dialog')).toContainText('type: harbor');
});

// This test must run last, because it fixes the stalled automation that the other tests rely on.
test('Restart controller asks for confirmation, saves evidence and shows progress until recovery', async ({
  page,
}) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url + PAYMENTS)]);
  await page.getByRole('button', { name: 'Restart controller' }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText('Git clones and pushes in progress are cancelled');
  await dialog.getByRole('button', { name: 'Restart controller' }).click();
  await expect(page.getByRole('region', { name: 'Your actions' })).toContainText(
    '1 stalled automation has run again',
  );
  await expect(page.getByRole('list', { name: 'History' })).toContainText(
    /Recovered after stalling.*controller restarted.*demo asked to restart/,
  );
  await page.getByRole('link', { name: 'Open the evidence' }).click();
  await expect(page.getByText(/1 goroutine, waiting up to 11h/)).toBeVisible();
});

test('Roll back opens from its address and brings the old tag back, and Unpin warns about the failed tag', async ({
  page,
}) => {
  await page.goto(`${served.url}/?owner=search`);
  const href = await page.getByRole('link', { name: /^Roll back to / }).getAttribute('href');
  expect((await page.goto(served.url + href))!.status()).toBe(200);
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Reason').fill('It crashes');
  await dialog.getByRole('button', { name: 'Roll back' }).click();
  const pin = page.getByRole('region', { name: 'Pin' });
  await expect(pin).toContainText(/It crashes.*\(failed\)/);
  const card = page.getByRole('region', { name: 'Your actions' });
  await expect(card).toContainText(/^Roll back search\/indexer.*Done.*is serving in/, {
    timeout: 60_000,
  });

  await card.getByRole('link', { name: 'Undo this rollback' }).click();
  await expect(dialog).toContainText('which failed when it was deployed');
  await dialog.getByRole('button', { name: 'Unpin anyway' }).click();
  await expect(pin).toBeHidden();

  await page.goto(`${served.url}/?owner=search`);
  await page.getByRole('link', { name: /Releases? In the last 24 hours/ }).click();
  await expect(page.getByRole('row', { name: /search\/\s*indexer.*Rollback/ })).toBeVisible();
});

test('the end of a suspension survives closing the dialog, and is shown in local time @slow', async ({
  page,
}) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url + PAYMENTS)]);
  const [suspend, dialog] = [
    page.getByRole('button', { name: 'Suspend', exact: true }),
    page.getByRole('dialog'),
  ];
  await suspend.click();
  await dialog.getByRole('button', { name: '+7d' }).click();
  const until = await dialog.getByLabel('Until').inputValue();
  await page.keyboard.press('Escape');
  await suspend.click();
  await expect(dialog.getByLabel('Until')).toHaveValue(until);
  await dialog.getByRole('button', { name: 'Suspend' }).click();
  const time = `\\w{3} \\d+, (\\d{4}, )?${until.slice(11)}`;
  await expect(page.locator('main header')).toContainText(new RegExp(`Resumes at ${time}`));
  await expect(page.getByRole('region', { name: 'Your actions' })).toContainText(
    new RegExp(`Suspended until ${time}`),
  );
});

test('the Status page sends a test message, and shows the answer', async ({ page }) => {
  await page.goto(`${served.url}/status`);
  const webhook = page.getByRole('group', { name: 'Webhook notify[0]' });
  await webhook.getByRole('button', { name: 'Send a test message' }).click();
  await expect(webhook.getByRole('status')).toContainText('The test message was accepted.');
});
