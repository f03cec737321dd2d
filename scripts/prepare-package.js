// This is npm's `prepare` script. It builds Tagtrail before `npm pack`, and when Tagtrail is installed from
// Git.
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ensureBuilt, fail, root, run } from './prepare.js';

const { npm_command: command, npm_config_global: isGlobal, INIT_CWD: from = root } = process.env;
const isInCheckout = !relative(root, from).startsWith('..');
// Skip the build when a developer only installs dependencies in a checkout, so that the build cannot slow
// down or fail the install.
if (command !== 'pack' && isInCheckout && isGlobal !== 'true') process.exit(0);

if (!existsSync(join(root, 'node_modules', 'next'))) {
  // During a global install, npm does not install dependencies in its Git clone, so install them here. The
  // inherited npm settings for a global install must be overridden.
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  if (!run('npm', args, { npm_config_global: 'false', npm_config_prefix: undefined }))
    fail('Could not install dependencies.');
}
ensureBuilt();
