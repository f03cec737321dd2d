import { bundleCli } from './bundle-cli.js';
import { fail, run, stampBuild } from './prepare.js';

await bundleCli();
const env = { NEXT_TELEMETRY_DISABLED: '1', NODE_ENV: 'production' };
if (!run(process.execPath, ['node_modules/next/dist/bin/next', 'build'], env))
  fail('Next could not build the pages.');
stampBuild();
