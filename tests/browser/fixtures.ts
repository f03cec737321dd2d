import { test as base, expect, type Page } from '@playwright/test';
import { localTokens } from '../lab/local-tokens';

/** Makes `goto` sign the browser in first, whenever it goes to a local server that a test started. */
export function asOwner(page: Page) {
  const goto = page.goto.bind(page);
  page.goto = async (url, options) => {
    const { origin } = new URL(url);
    const token = localTokens.get(origin);
    if (token)
      await page.request.post(`${origin}/auth/sign-in`, { form: { token }, maxRedirects: 0 });
    return goto(url, options);
  };
  return page;
}

/** Makes a test fail if its page throws, violates the Content Security Policy or contacts another host. */
export const test = base.extend({
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (message) =>
        message.text().includes('Content Security Policy') && faults.push(message.text()),
    );
    page.on(
      'request',
      (request) => new URL(request.url()).hostname !== '127.0.0.1' && faults.push(request.url()),
    );
    await use(asOwner(page));
    expect(faults).toEqual([]);
  },
});

export { expect };
