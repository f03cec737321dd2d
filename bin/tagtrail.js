#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const program = new URL('../dist/cli/main.js', import.meta.url);
if (!existsSync(program)) {
  console.error('tagtrail: not built yet. Run `npm ci && npm run build` first.');
  process.exit(2);
}

// React and Next read NODE_ENV when they load, to choose between their development and production builds.
process.env.NODE_ENV = 'production';
process.env.NEXT_TELEMETRY_DISABLED = '1';
// From Node 21, a dependency's use of punycode prints a plain-text deprecation warning, which would break the
// JSON log.
process.noDeprecation = true;
// Ignore EPIPE, which only means that a reader such as `head` closed the pipe early.
process.stdout.on('error', (error) => {
  if (error.code !== 'EPIPE') throw error;
});

const { main } = await import(program.href);
const exitCode = await main(process.argv.slice(2), fileURLToPath(new URL('..', import.meta.url)));
// Exit as soon as the output is flushed, because a credential plugin that is still running would keep the
// process alive.
process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)));
