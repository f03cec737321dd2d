// Preloaded, this shows a process the folder POD_ROOT's service account at the path a pod has it.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const mounted = (path) =>
  String(path).startsWith('/var/run/secrets/') ? process.env.POD_ROOT + path : path;

for (const [owner, name] of [
  [fs, 'existsSync'],
  [fs, 'readFileSync'],
  [fs.promises, 'readFile'],
]) {
  const original = owner[name];
  owner[name] = (path, ...rest) => original(mounted(path), ...rest);
}
syncBuiltinESMExports();
