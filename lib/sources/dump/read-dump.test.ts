import { readFileSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { formatYaml, parseYaml } from '@/lib/text/yaml';
import { briefly, evaluateDump } from '@/tests/support/cases';
import type { Manifest } from '@/tests/support/manifests';
import { scratch } from '@/tests/support/scratch';
import { buildDatedDump } from './evaluate-dump';
import { readDump } from './read-dump';

const LIST = readFileSync('tests/fixtures/recordings/flux-2.9-hung-dump.yaml', 'utf8');
const { items } = parseYaml(LIST)[0] as { items: Manifest[] };
const JSON_LIST = JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 4);
const documents = items.map(formatYaml);
const utf16 = (text: string) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
const UNRELATED =
  'apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\ndata:\n  key: !!binary aGk=\n---\napiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n';

async function reportOf(paths: string[], stdin = '') {
  return evaluateDump(
    buildDatedDump(await readDump(paths, Readable.from([Buffer.from(stdin)])), null, []),
  );
}

const fileOf = (content: string | Buffer) => join(scratch({ 'dump.txt': content }), 'dump.txt');
const expected = await reportOf(['-'], LIST);

it("finds the real controller's hang in a dump, evaluated at the time of its Leases", () => {
  expect(briefly(expected.findings)).toEqual(['critical automation-stalled/hung-run web']);
  expect(expected).toMatchObject({
    at: expect.stringMatching(/^2026-12-25T07:27:/),
    atSource: 'newest-observation',
  });
});

describe('gives the same report for', () => {
  it.each<[string, string | Buffer]>([
    ['a JSON list', JSON_LIST],
    ['a JSON array', JSON.stringify(items)],
    ['JSON values in a row', items.map((item) => JSON.stringify(item)).join('\n')],
    ['JSON documents with separators', items.map((item) => JSON.stringify(item)).join('\n---\n')],
    [
      "the API's own lists",
      items
        .map(({ apiVersion, kind, ...item }) =>
          JSON.stringify({ apiVersion, kind: `${kind}List`, items: [item] }),
        )
        .join(''),
    ],
    ['multi-document YAML', documents.join('---\n')],
    ['empty documents and comments', `---\n# note\n---\n${documents.join('---\n---\n')}---\n`],
    ['lists appended with no separator', LIST + LIST],
    ['unrelated kinds', `${UNRELATED}---\n${LIST}`],
    ['CRLF', LIST.replaceAll('\n', '\r\n')],
    ['a byte order mark', `\ufeff${JSON_LIST}`],
    [
      'byte order marks from joined files',
      documents.map((document) => `\ufeff${document}`).join('---\n'),
    ],
    ['UTF-16 from PowerShell', utf16(LIST)],
    ['UTF-16 JSON', utf16(JSON_LIST)],
    ['big-endian UTF-16', utf16(LIST).swap16()],
    ['UTF-16 with no mark', utf16(LIST).subarray(2)],
    ['times and statuses without quotes', LIST.replace(/"(2026-[^"]+|True)"/g, '$1')],
    [
      'anchors and merge keys',
      `x: &shared {kind: List}\n${LIST.replace(/^kind: List$/m, '<<: *shared')}`,
    ],
  ])('%s', async (_, content) => {
    expect(await reportOf([fileOf(content)])).toEqual(expected);
  });

  it('a folder with subfolders, other files and a loop', async () => {
    const files = Object.fromEntries(
      documents.map((document, index) => [`sub${index % 2}/${index}.YML`, document]),
    );
    const folder = scratch({ ...files, 'empty.yaml': '', 'notes.md': '# no', '.git/a.json': 'no' });
    symlinkSync(folder, join(folder, 'loop'));
    expect(await reportOf([folder])).toEqual(expected);
  });

  it('an older copy of an object after the newer one', async () => {
    const older = {
      ...items[0],
      metadata: { ...items[0]!.metadata, resourceVersion: '1' },
      spec: { suspend: true },
    };
    expect(await reportOf([fileOf(LIST), fileOf(JSON.stringify(older))])).toEqual(expected);
  });
});

describe('refuses, naming the file and the cause,', () => {
  const aliases = Array.from(
    { length: 12 },
    (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`,
  );
  it.each<[string, string | Buffer, RegExp]>([
    ['a table', 'NAMESPACE   NAME   READY\napps        web    True\n', /is a table/],
    ['other YAML', 'replicas: 3\n', /document 1 has no apiVersion and kind/],
    ['broken YAML', 'apiVersion: v1\nkind: [List\nitems: 3\n', /line \d/],
    ['a paste from a chat', `\`\`\`yaml\n${LIST}\`\`\`\n`, /Markdown code fence/],
    ['a paste from a web page', LIST.replaceAll(': ', ':\u00a0'), /non-breaking spaces/],
    ['YAML that was cut off', LIST.slice(0, LIST.indexOf('\n- ', 2000)), /cut off/],
    ['JSON that was cut off', JSON_LIST.slice(0, 3000), /cut off/],
    ['an archive', Buffer.from([0x1f, 0x8b, 8, 0, 0, 0]), /not text/],
    [
      "the API's refusal",
      '{"kind":"Status","apiVersion":"v1","status":"Failure"}',
      /error from the API server/,
    ],
    [
      'an object with no name',
      'apiVersion: image.toolkit.fluxcd.io/v1\nkind: ImagePolicy\n',
      /no metadata.name/,
    ],
    [
      'two clusters at once',
      `${LIST}---\n${LIST.replaceAll('uid: ', 'uid: x')}`,
      /one cluster at a time/,
    ],
    ['deep JSON', '['.repeat(1e6), /more than 100 levels/],
    ['deep YAML', `a: ${'['.repeat(1e6)}`, /nesting exceeded/],
    ['an alias bomb', `l0: &l0 [x]\n${aliases.join('\n')}`, /aliases expand/],
    ['an alias of itself', 'a: &a\n  b: *a\n', /aliases nest/],
  ])('%s', async (_, content, cause) => {
    const file = fileOf(content);
    await expect(reportOf([file])).rejects.toThrow(
      new RegExp(`^Cannot read ${file}: .*${cause.source}`),
    );
  });

  it('a file past the size limit', async () => {
    const file = fileOf('');
    truncateSync(file, 257 * 1024 * 1024);
    await expect(reportOf([file])).rejects.toThrow(/dump.txt: it is larger than 256 MiB/);
  });

  it('a missing file and an empty folder', async () => {
    await expect(reportOf(['nowhere.yaml'])).rejects.toThrow(
      'Cannot read nowhere.yaml: no such file or directory.',
    );
    await expect(reportOf([scratch()])).rejects.toThrow('the folder has no .yaml');
  });
});

describe("a dump's time", () => {
  const only = (...kinds: string[]) =>
    reportOf(['-'], JSON.stringify(items.filter(({ kind }) => kinds.includes(kind))));
  const sourcesOf = async (...kinds: string[]) =>
    (await only(...kinds)).blindSpots.map(({ source }) => source);

  it('is a blind spot when only automations supply it, as are the kinds left out', async () => {
    expect(await sourcesOf('ImageUpdateAutomation')).toEqual(
      expect.arrayContaining(['dump-time', 'ImagePolicy', 'Lease']),
    );
  });

  it('is not a blind spot when the dump has an image scan, which also reveals the hang', async () => {
    expect(await sourcesOf('ImageUpdateAutomation', 'ImageRepository')).not.toContain('dump-time');
    expect(
      briefly((await only('ImageUpdateAutomation', 'ImageRepository', 'GitRepository')).findings),
    ).toHaveLength(1);
  });
});
