// Getting around, on the demo.
import axe from 'axe-core';
import { Served } from '../lab/tagtrail';
import { expect, test } from './fixtures';

const PAYMENTS = '/clusters/demo/automations/payments/images';
const PAGES = [
  '/',
  PAYMENTS,
  `${PAYMENTS}?tab=sources`,
  `${PAYMENTS}?tab=yaml`,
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

for (const [colorScheme, width] of [
  ['light', 1280],
  ['dark', 1280],
  ['light', 390],
] as const) {
  test(`every page says Demo, fits and passes axe, ${colorScheme} at ${width} px`, async ({
    page,
  }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    for (const path of PAGES) {
      await page.goto(served.url + path);
      await expect(page.getByText('Demo', { exact: true })).toBeVisible();
      if (path.startsWith(PAYMENTS)) await expect(page.locator('[data-entry=stall]')).toBeVisible();
      expect(
        await page.evaluate(() => document.documentElement.scrollWidth),
        path,
      ).toBeLessThanOrEqual(width);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate<axe.AxeResults>(
        "axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21aa'] })",
      );
      expect(
        violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        path,
      ).toEqual([]);
    }
  });
}

test('pages are rendered on the server', async ({ browser }) => {
  const page = await (await browser.newContext({ javaScriptEnabled: false })).newPage();
  await page.goto(served.url + PAYMENTS);
  await expect(page.getByText('though Flux still says Ready')).toBeVisible();
  await page.context().close();
});

test('a finding links to its section of the manual', async ({ page }) => {
  await page.goto(served.url);
  await page.getByRole('link', { name: 'About automation-stalled' }).click();
  await expect(page.getByRole('heading', { name: 'automation-stalled' })).toBeInViewport();
});

test('filters live in the URL', async ({ page }) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url)]);
  await page.getByLabel('Filter by name or app').fill('ledger');
  await expect(page).toHaveURL(/q=ledger/);
  await expect(page.getByRole('row')).toHaveCount(2);
  await page.reload();
  await expect(page.getByRole('row').last()).toContainText('payments/images');
});

test('the timeline zooms by dragging, and Back undoes it', async ({ page }) => {
  await page.goto(`${served.url}${PAYMENTS}?range=7d`);
  const stalls = page.locator('[data-entry=stall]');
  await expect(stalls).toHaveCount(3);
  await stalls.last().hover();
  await expect(page.locator('.recharts-tooltip-wrapper')).toContainText('Stalled on a hung run');
  // Marks are drawn anew as time moves, so find and measure in one step.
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

test('search works from the keyboard', async ({ page }) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url)]);
  await page.keyboard.press('/');
  await page.getByRole('combobox', { name: 'Search' }).fill('library/redis');
  await expect(
    page.getByRole('option', { selected: true }).filter({ hasText: 'platform/redis' }),
  ).toBeVisible();
  await page.keyboard.press('Enter');
  await expect(page.getByRole('row').last()).toContainText('Registry is rate limiting');
});

test('the chosen theme survives a reload', async ({ page }) => {
  await Promise.all([page.waitForResponse('**/api/ui/stream'), page.goto(served.url)]);
  await page.getByRole('button', { name: 'Switch between light and dark' }).click();
  await page.reload();
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(12, 13, 16)');
});
