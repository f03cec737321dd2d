import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { pack, type Header } from 'tar-stream';
import { describe, expect, it } from 'vitest';
import * as limits from '@/lib/analysis/markers/limits';
import { MIB } from '@/lib/text/quantity';
import { readArchive } from './read-archive';

const LINE = 'image: web:1 # {"$imagepolicy": "apps:web"}\n';

function tar(files: Record<string, string | Partial<Header>>) {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) {
    if (typeof content === 'string') archive.entry({ name }, content);
    else archive.entry({ name, ...content });
  }
  archive.finalize();
  return buffer(archive);
}

function digestOf(bytes: Uint8Array, algorithm = 'sha256') {
  return `${algorithm}:${createHash(algorithm).update(bytes).digest('hex')}`;
}

async function* inPieces(bytes: Uint8Array, size = 16_384) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

const read = (bytes: Uint8Array, digest = digestOf(bytes)) => readArchive(inPieces(bytes), digest);
const indexOf = async (files: Parameters<typeof tar>[0]) => read(gzipSync(await tar(files)));
const SMALL = gzipSync(await tar({ 'a.yaml': LINE, 'b.yaml': LINE.repeat(50) }));

it('indexes the regular files that lie inside the root', async () => {
  expect(
    await indexOf({
      './apps/web/app.yaml': `${LINE}newName: example.com/b\n`,
      'apps/.sourceignore': '',
      'README.md': LINE,
      empty: { type: 'directory' },
      'link.yaml': { type: 'symlink', linkname: 'apps/web/app.yaml' },
      '../outside.yaml': LINE,
    }),
  ).toMatchObject({
    markers: [{ file: 'apps/web/app.yaml', line: 1, problem: null }],
    images: [{ file: 'apps/web/app.yaml', line: 2, image: 'example.com/b' }],
    files: 3,
    folders: ['', 'apps', 'apps/web'],
    incomplete: null,
    inclusions: expect.any(Map),
    hasIgnoreFile: true,
  });
});

it('finds no markers in documentation or source code', async () => {
  const names = 'a.md a.txt a.rst a.adoc a.sh a.go a.py Makefile README.md.gotmpl a.yaml.example';
  const files = Object.fromEntries(names.split(' ').map((name) => [name, LINE]));
  expect(await indexOf(files)).toMatchObject({ markers: [], images: [], files: 10 });
});

it('lets other work run between files', async () => {
  const bytes = gzipSync(
    await tar(Object.fromEntries([...'abcdefghij'].map((n) => [`${n}.yml`, '']))),
  );
  let turns = 0;
  let next = setImmediate(function turn() {
    turns++;
    next = setImmediate(turn);
  });
  await read(bytes);
  clearImmediate(next);
  expect(turns).toBeGreaterThanOrEqual(10);
});

describe('digests', () => {
  it.each(['sha256', 'sha384', 'sha512'])('checks %s', async (algorithm) => {
    expect((await read(SMALL, digestOf(SMALL, algorithm))).files).toBe(2);
    await expect(read(SMALL, digestOf(Buffer.of(), algorithm))).rejects.toThrow('does not match');
  });

  it.each([
    [`blake3:${'a'.repeat(64)}`, 'uses blake3'],
    ['sha256:abc', 'not of the form'],
    ['', 'not of the form'],
  ])('refuses %j', (digest, why) => expect(read(SMALL, digest)).rejects.toThrow(why));

  it.each([1, 200_000])('does not overlook %i bytes after the end of the archive', async (size) => {
    async function* slowly() {
      for (const piece of [SMALL, Buffer.alloc(size), Buffer.alloc(size)]) {
        yield piece;
        await sleep(50);
      }
    }
    await expect(readArchive(slowly(), digestOf(SMALL))).rejects.toThrow('The artifact');
  });
});

describe('broken archives', () => {
  it('rejects one that is cut short, whatever its digest', async () => {
    const half = SMALL.subarray(0, SMALL.length / 2);
    await expect(read(half, digestOf(SMALL))).rejects.toThrow('the download is incomplete');
    await expect(read(half)).rejects.toThrow('not a complete .tar.gz');
    const cutInFile = (await tar({ 'a.yaml': LINE.repeat(50) })).subarray(0, 1024);
    await expect(read(gzipSync(cutInFile))).rejects.toThrow('not a complete .tar.gz');
  });

  it('reports why a download failed', async () => {
    async function* body() {
      yield SMALL.subarray(0, 100);
      throw new Error('connection reset');
    }
    await expect(readArchive(body(), digestOf(SMALL))).rejects.toThrow(
      'was interrupted: connection reset',
    );
  });

  it('stops reading a response that is not an archive', async () => {
    const body = Readable.from(inPieces(Buffer.alloc(10 * MIB, '<html>')));
    await expect(readArchive(body, digestOf(SMALL))).rejects.toThrow('not a complete .tar.gz');
    await expect.poll(() => body.destroyed).toBe(true);
  });

  it('finishes with a result or a readable error, however the archive is damaged', async () => {
    const whole = await tar({ 'a.yaml': LINE, [`${'b'.repeat(200)}.yaml`]: LINE });
    const place = fc.nat(whole.length - 1);
    await fc.assert(
      fc.asyncProperty(place, fc.nat(255), place, async (at, byte, end) => {
        const damaged = Buffer.from(whole).fill(byte, at, at + 1);
        await read(gzipSync(damaged.subarray(0, end))).catch((error: Error) =>
          expect(error.message).toMatch(/^The artifact/),
        );
      }),
      { seed: 3, numRuns: 300 },
    );
  });
});

describe('limits', () => {
  async function* endless(piece: Uint8Array) {
    for (;;) yield piece;
  }
  const zeros = Buffer.alloc(MIB);

  it('stops a download that is too large', async () => {
    const body = endless(gzipSync(zeros, { level: 0 }));
    await expect(readArchive(body, digestOf(SMALL))).rejects.toThrow('The artifact is larger');
  });

  it('stops an archive that unpacks to too much', async () => {
    const entry = (await tar({ 'a.bin': zeros.toString() })).subarray(0, -1024);
    const body = endless(gzipSync(entry));
    await expect(readArchive(body, digestOf(SMALL))).rejects.toThrow('unpacked artifact is larger');
  });

  it('reports a skipped large manifest, but not a skipped large picture', async () => {
    const large = '#'.repeat(limits.LARGEST_FILE + 1);
    expect(await indexOf({ 'a.png': large, 'b.yaml': large, 'c.yaml': LINE })).toMatchObject({
      markers: [{ file: 'c.yaml' }],
      incomplete: 'b.yaml is too large to read',
    });
  });

  it('stops at the limit on entries', async () => {
    const entry = (await tar({ a: '' })).subarray(0, 512);
    const index = await read(gzipSync(Buffer.alloc(512 * (limits.MOST_ENTRIES + 1), entry)));
    expect(index).toMatchObject({ files: limits.MOST_ENTRIES, incomplete: expect.any(String) });
  });

  it('stops at the limit on indexed lines', async () => {
    const { markers, images, incomplete } = await indexOf({
      'a.tpl': LINE.repeat(limits.MOST_MARKERS + 1),
      'b.yaml': '- image: web\n'.repeat(limits.MOST_IMAGE_LINES + 1),
    });
    expect([markers.length, images.length]).toEqual([limits.MOST_MARKERS, limits.MOST_IMAGE_LINES]);
    expect(incomplete).toBe('there are more than 20,000 markers');
  });

  it('skips a path that is too long', async () => {
    const index = await indexOf({ [`${'a/'.repeat(limits.LONGEST_PATH)}a.yaml`]: LINE });
    expect(index).toMatchObject({ folders: [], incomplete: 'a file path is too long to index' });
  });
});
