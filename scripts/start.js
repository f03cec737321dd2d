import { ensureBuilt, ensureInstalled } from './prepare.js';

ensureInstalled();
ensureBuilt();
// npm runs scripts in the project's folder. Change back to the folder where the user ran npm, because paths
// in flags are relative to it.
process.chdir(process.env.INIT_CWD ?? process.cwd());
process.argv.splice(2, 0, 'serve');
await import('../bin/tagtrail.js');
