import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { recording } from '../lab/http-stub';
import { tagtrail } from '../lab/tagtrail';
import { scratch } from '../support/scratch';

it('explains that goroutines left over from a shutdown cannot explain a leak in a running controller', async () => {
  const { stdout, code } = await tagtrail([
    'goroutines',
    'tests/fixtures/goroutines/shutdown-goleak.txt',
  ]);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /manager-shutdown: 3 goroutines\n.*cannot explain a leak in a running controller/,
  );
});

it('prints the same JSON for standard input and for a file that PowerShell saved', async () => {
  const input = recording('goroutines/hung-debug2');
  const file = join(
    scratch({ dump: Buffer.from(`\ufeff${input.replaceAll('\n', '\r\n')}`, 'utf16le') }),
    'dump',
  );
  const [piped, saved] = await Promise.all([
    tagtrail(['goroutines', '-', '-o', 'json'], { input }),
    tagtrail(['goroutines', '-o', 'json', file]),
  ]);
  expect(JSON.parse(piped.stdout).total).toBe(83);
  expect(saved).toEqual(piped);
});

it.each([
  ['missing', 'no such file'],
  ['notes', 'no goroutines'],
  ['huge', 'larger than 256 MiB'],
])('exits 2 on a file that is %s, and names it', async (name, words) => {
  const folder = scratch({ notes: 'hello', huge: '' });
  truncateSync(join(folder, 'huge'), 2 ** 30);
  expect(await tagtrail(['goroutines', join(folder, name)])).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(`${name}: .*${words}`),
  });
});

it('does not report a hang from a debug=1 dump, which has no wait times', async () => {
  const input = recording('goroutines/hung-debug1');
  const { stdout } = await tagtrail(['goroutines', '-'], { input });
  expect(stdout).toMatch(/git-clone-blocked: 1 goroutine, not confirmed\n.*debug=2/);
});
