import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { readCheckout } from './read-checkout';

const LINE = 'image: web:1 # {"$imagepolicy": "apps:web"}\n';
const scratch = mkdtempSync(join(tmpdir(), 'checkout-'));
const at = (path: string) => join(scratch, path);
afterAll(() => rmSync(scratch, { recursive: true }));

for (const folder of ['repo/.git', 'repo/apps/web', 'outside']) {
  mkdirSync(at(folder), { recursive: true });
  writeFileSync(at(`${folder}/app.yaml`), LINE);
}
symlinkSync('../outside/app.yaml', at('repo/file.yaml'));
symlinkSync('../outside', at('repo/folder'));
symlinkSync('.git/app.yaml', at('repo/git.yaml'));
symlinkSync('loop.yaml', at('repo/loop.yaml'));
symlinkSync('repo', at('shortcut'));

it.each(['repo', 'shortcut'])(
  'reads %s, but not .git or files outside the folder',
  async (folder) => {
    expect(await readCheckout(at(folder))).toMatchObject({
      markers: [{ file: 'apps/web/app.yaml' }],
      files: 1,
      folders: ['', 'apps', 'apps/web'],
      incomplete: null,
      inclusions: expect.any(Map),
      hasIgnoreFile: false,
    });
  },
);

it('says what is wrong with the folder', async () => {
  await expect(readCheckout(at('missing'))).rejects.toThrow(/missing does not exist/);
  await expect(readCheckout(at('outside/app.yaml'))).rejects.toThrow('is not a folder');
});
