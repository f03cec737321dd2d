// Runs the benchmarks. Usage: npm run bench [-- PART…]
import { ensureBuilt, ensureInstalled, fail, root, run } from './prepare.js';
import { prepareChromium, prepareLab } from './test-programs.js';

ensureInstalled();
const setupError = prepareLab() ?? (await prepareChromium());
if (setupError) fail(setupError);
ensureBuilt();

const { build } = await import('esbuild');
const outfile = '.lab/bench.js';
await build({
  absWorkingDir: root,
  entryPoints: ['bench/main.ts'],
  outfile,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  alias: { '@': root },
  logLevel: 'warning',
});
process.exit(run(process.execPath, [outfile, ...process.argv.slice(2)]) ? 0 : 1);
