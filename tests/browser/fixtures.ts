import { test as base, expect } from '@playwright/test';

/** Fails a test whose page throws, breaks the CSP or asks another host for anything. */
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
    await use(page);
    expect(faults).toEqual([]);
  },
});

export { expect };
