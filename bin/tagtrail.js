#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const program = new URL('../dist/cli/main.js', import.meta.url);
if (!existsSync(program)) {
  console.error('tagtrail: not built yet. Run `npm ci && npm run build` first.');
  process.exit(2);
}

// React and Next choose their build by this when they load.
process.env.NODE_ENV = 'production';
process.env.NEXT_TELEMETRY_DISABLED = '1';
// From Node 21, a dependency's use of punycode would put a plain line into the JSON log.
process.noDeprecation = true;
// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', (error) => {
  if (error.code !== 'EPIPE') throw error;
});

const { main } = await import(program.href);
const exitCode = await main(process.argv.slice(2), fileURLToPath(new URL('..', import.meta.url)));
// A credential plugin may still be running, so leave as soon as the output is written.
process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)));
