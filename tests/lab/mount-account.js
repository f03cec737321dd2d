// When preloaded, this makes the service account files under POD_ROOT appear at the path where a pod mounts
// them.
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
