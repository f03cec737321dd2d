// Copies the built pages, public/, and the Next runtime files that the pages need into dist/web.
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join, relative, sep } from 'node:path';
import { dependencies, root } from './prepare.js';

const standalone = join(root, '.next', 'standalone');
const web = join(root, 'dist', 'web');
/**
 * These packages are not copied: native binaries are platform-specific, and sharp is only used for image
 * optimisation, which is turned off.
 */
const LEFT_OUT = [...Object.keys(dependencies), 'sharp', '@img'].map((name) =>
  join(standalone, 'node_modules', name),
);

/**
 * Replaces the NAME-HASH symbolic links that Turbopack creates for unbundled packages, because `npm pack`
 * leaves symbolic links out.
 */
function replaceLinks(folder, top = folder) {
  for (const entry of readdirSync(folder)) {
    const path = join(folder, entry);
    if (!lstatSync(path).isSymbolicLink()) {
      if (entry.startsWith('@')) replaceLinks(path, top);
      continue;
    }
    const name = relative(top, path)
      .replaceAll(sep, '/')
      .replace(/-[0-9a-f]{16}$/, '');
    rmSync(path);
    mkdirSync(path);
    writeFileSync(join(path, 'index.js'), `module.exports = require('${name}');\n`);
  }
}

export function collectPages() {
  const options = {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !LEFT_OUT.includes(path) && !path.endsWith('.nft.json'),
  };
  for (const folder of ['.next', 'node_modules'])
    cpSync(join(standalone, folder), join(web, folder), options);
  cpSync(join(root, '.next', 'static'), join(web, '.next', 'static'), options);
  cpSync(join(root, 'public'), join(web, 'public'), options);
  const links = join(web, '.next', 'node_modules');
  if (existsSync(links)) replaceLinks(links);
}
