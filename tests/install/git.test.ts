// Installs Tagtrail's latest commit from a Git URL. This is slow, because npm builds Tagtrail and compiles
// SQLite.
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { it } from 'vitest';
import { expectToCheck, expectToServe, npm } from '../lab/installed';
import { scratch } from '../support/scratch';

const URL = `git+${pathToFileURL(resolve('.'))}`;

it('installs into a project', async () => {
  const folder = scratch({ 'package.json': '{}' });
  await npm(folder, 'install', URL);
  const bin = join(folder, 'node_modules', '.bin', 'tagtrail');
  await expectToServe(bin);
  await expectToCheck(bin);
});

it('installs globally', async () => {
  const prefix = scratch();
  await npm(prefix, 'install', '--global', '--prefix', prefix, '--install-links', URL);
  const bin = join(prefix, 'bin', 'tagtrail');
  await expectToServe(bin);
  await expectToCheck(bin);
});
