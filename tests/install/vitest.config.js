import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { '@': resolve(import.meta.dirname, '../..') } },
  test: { include: ['tests/install/*.test.ts'], testTimeout: 20 * 60_000 },
});
