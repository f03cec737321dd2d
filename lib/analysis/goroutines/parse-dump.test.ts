import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { shortName, countSignatures } from './groups';
import { parseDump } from './parse-dump';

const recorded = (name: string) => readFileSync(`tests/fixtures/goroutines/${name}.txt`, 'utf8');
const known = async (text: string) =>
  countSignatures(await parseDump([text])).map(({ signature, count }) => `${count} ${signature}`);
const HUNG = recorded('hung-debug2');

describe('recorded dumps', () => {
  it('finds the one blocked clone in a real controller’s dump, and flags none of its idle goroutines', async () => {
    const { total, groups } = await parseDump([HUNG]);
    expect(total).toBe(HUNG.match(/^goroutine \d+/gm)!.length);
    expect(groups.filter(({ signature }) => signature)).toMatchObject([
      {
        count: 1,
        state: 'IO wait',
        waitMinutes: 5,
        top: 'internal/poll.runtime_pollWait',
        where: 'golang.org/x/crypto/ssh.readVersion',
        signature: 'git-clone-blocked',
      },
    ]);
    expect(groups.map(({ count }) => count)).toEqual(
      groups.map(({ count }) => count).sort((a, b) => b - a),
    );
  });

  it('reads the same controller at debug=1', async () => {
    const text = recorded('hung-debug1');
    expect((await parseDump([text])).total).toBe(Number(/total (\d+)/.exec(text)![1]));
    expect(await known(text)).toEqual(['1 git-clone-blocked']);
  });

  it('does not flag a clone that has waited less than a minute, or its SSH connection', async () => {
    expect(await known(HUNG.replace(/, \d+ minutes/g, ''))).toEqual([]);
  });

  it('groups idle SSH connections', async () => {
    const { groups } = await parseDump([recorded('ssh-debug2')]);
    expect(groups.map(({ count, signature }) => `${count} ${signature}`)).toEqual([
      ...Array(6).fill('3 ssh-connection'),
      '1 null',
    ]);
  });

  it.each(['shutdown-goleak', 'shutdown-debug1'])(
    'recognises goroutines left behind at shutdown, in %s',
    async (name) => {
      expect(await known(recorded(name))).toEqual(['3 manager-shutdown']);
    },
  );

  it('reads goleak inside go test output, with Go’s own headings as older versions print them', async () => {
    const older = recorded('shutdown-goleak').replace(
      /Goroutine (\d+) in state (.*?), with .*\n/g,
      '$&goroutine $1 [$2]:\n',
    );
    const indented = `--- FAIL: TestStop (0.5s)\n    manager_test.go:40: ${older.replaceAll('\n', '\n        ')}\nFAIL\n`;
    expect(await parseDump([indented])).toEqual(await parseDump([recorded('shutdown-goleak')]));
  });
});

it('gives the same result however the text is cut into pieces, and with CRLF', async () => {
  const text = recorded('ssh-debug2');
  const whole = await parseDump([text]);
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 500 }), async (size) => {
      expect(
        await parseDump(text.replaceAll('\n', '\r\n').match(new RegExp(`[^]{1,${size}}`, 'g'))!),
      ).toEqual(whole);
    }),
    { seed: 1, numRuns: 25 },
  );
});

it('reads a dump copied from a terminal or a web page', async () => {
  const text = recorded('ssh-debug2');
  const copied = text.replaceAll(' ', '\u00a0').replace(/^.+$/gm, '\u001b[31m$&\u001b[0m');
  expect(await parseDump([copied])).toEqual(await parseDump([text]));
});

it('keeps the longest wait of a group, and reads a crash’s headings', async () => {
  const goroutine = (heading: string) =>
    `goroutine ${heading}:\nruntime.gopark(0x1)\n\tproc.go:1 +0x1 fp=0x1 sp=0x2 pc=0x3\nmain.(*T).wait({0x1, 0x2})\n\tmain.go:9 +0x1\n\n`;
  const text = [
    '1 gp=0xc0 m=nil [select, 7 minutes]',
    '2 [select, 660 minutes, locked to thread]',
    '3 [select]',
  ]
    .map(goroutine)
    .join('');
  expect((await parseDump([text])).groups).toMatchObject([
    { count: 3, state: 'select', waitMinutes: 660, top: 'main.(*T).wait' },
  ]);
});

it('counts every goroutine of a 50 MB dump', async () => {
  const copies = Math.ceil(50e6 / HUNG.length);
  const [one, many] = [await parseDump([HUNG]), await parseDump(Array(copies).fill(`${HUNG}\n`))];
  expect([many.total, many.groups.length]).toEqual([one.total * copies, one.groups.length]);
});

it.each([
  ['nothing', [''], 'no goroutines'],
  ['a web page', ['<html>404</html>'], 'no goroutines'],
  ['a binary profile', ['\x1f\x8b\0\0'], 'debug=2'],
  ['another profile', ['threadcreate profile: total 7\n7 @ 0x1\n'], 'threadcreate profile'],
  ['more than the limit', Array(257).fill('x'.repeat(2 ** 20)), 'larger than 256 MiB'],
])('refuses %s', async (_, pieces, words) => {
  await expect(parseDump(pieces)).rejects.toThrow(words);
});

it.each([
  ['golang.org/x/crypto/ssh.(*mux).loop', 'ssh.(*mux).loop'],
  ['github.com/go-git/go-git/v5.(*Remote).list', 'go-git/v5.(*Remote).list'],
  ['main.main', 'main.main'],
])('shortens %s', (name, short) => expect(shortName(name)).toBe(short));
