// Lists the packages whose code ships with Tagtrail. npm cannot list them, because most are bundled into
// dist/ and are therefore declared as development dependencies.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './prepare.js';

const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;

const read = (...path) => readFileSync(join(root, ...path), 'utf8');

/** Returns the packages that Tagtrail's source imports, plus the peer dependencies of those packages. */
export function directlyShipped() {
  const { dependencies, devDependencies } = JSON.parse(read('package.json'));
  const source = ['app', 'components', 'lib']
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)),
    )
    .filter((file) => /\.(tsx?|css)$/.test(file) && !file.endsWith('.test.ts'))
    .map((file) => read(file))
    .join('\n');
  const imported = new Set(
    [...source.matchAll(/(?:from |import[ (])'((?:@[\w-]+\/)?[\w.-]+)/g)].map(([, name]) => name),
  );
  for (const name of ['react-dom', 'react-is']) imported.add(name);
  return Object.fromEntries(
    Object.entries({ ...dependencies, ...devDependencies }).filter(([name]) => imported.has(name)),
  );
}

/**
 * Returns the folders of the shipped packages and of all their dependencies. Optional dependencies are left
 * out, because they are native tools that do not ship.
 */
function shippedFolders() {
  const { packages } = JSON.parse(read('package-lock.json'));
  const locate = (from, name) => {
    const folder = `${from && `${from}/`}node_modules/${name}`;
    return folder in packages || !from
      ? folder
      : locate(from.slice(0, Math.max(from.lastIndexOf('/node_modules/'), 0)), name);
  };
  const folders = new Set(Object.keys(directlyShipped()).map((name) => locate('', name)));
  for (const folder of folders)
    for (const name of Object.keys(packages[folder].dependencies ?? {}))
      folders.add(locate(folder, name));
  return [...folders].filter((folder) => !folder.includes('@types/')).sort();
}

/** Returns the folders of the third-party packages that Next bundles inside its own package. */
function foldersInsideNext() {
  const compiled = 'node_modules/next/dist/compiled';
  return readdirSync(join(root, compiled), { recursive: true })
    .filter((file) => /[\\/]LICENSE$/.test(file))
    .map((file) => join(compiled, file, '..'))
    .filter((folder) => existsSync(join(root, folder, 'package.json')));
}

export function writeNotices() {
  const namesByText = new Map();
  for (const folder of [...shippedFolders(), ...foldersInsideNext()]) {
    const {
      name = folder,
      version = '',
      license = 'no stated licence',
    } = JSON.parse(read(folder, 'package.json'));
    const files = readdirSync(join(root, folder)).filter((file) => LICENCE_FILE.test(file));
    const text =
      files.map((file) => read(folder, file).trim()).join('\n\n') ||
      `Under ${license}. The package has no licence file.`;
    namesByText.set(text, [...(namesByText.get(text) ?? []), `${name} ${version}`.trim()]);
  }
  const sections = [...namesByText].map(([text, names]) => `${names.join('\n')}\n\n${text}`);
  writeFileSync(
    join(root, 'dist', 'THIRD-PARTY-NOTICES.txt'),
    `${['Tagtrail includes code from these packages.', ...sections].join(`\n\n${'='.repeat(80)}\n`)}\n`,
  );
}
