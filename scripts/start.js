import { ensureBuilt, ensureInstalled } from './prepare.js';

ensureInstalled();
ensureBuilt();
// npm moves to the project's folder, but paths in flags are meant from where the user stands.
process.chdir(process.env.INIT_CWD ?? process.cwd());
process.argv.splice(2, 0, 'serve');
await import('../bin/tagtrail.js');
