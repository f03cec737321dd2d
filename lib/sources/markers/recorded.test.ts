import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { readCheckout } from './read-checkout';

type Case = {
  name: string;
  file: string;
  content: string;
  encoding?: BufferEncoding;
  links?: Record<string, string>;
  changed: number[];
  wrote: string[];
};

const CASES = readFileSync('tests/fixtures/selection/markers.jsonl', 'utf8')
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line) as Case);
// The ImagePolicies that existed when the real controller's results were recorded.
const POLICIES = ['apps:web', 'apps:web.v2'];

const scratch = mkdtempSync(join(tmpdir(), 'markers-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function checkOut({ file, content, encoding, links = {} }: Case) {
  const folder = mkdtempSync(join(scratch, 'case-'));
  mkdirSync(dirname(join(folder, file)), { recursive: true });
  writeFileSync(join(folder, file), content, encoding);
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(folder, link));
  return folder;
}

it.each(CASES)('agrees with the real controller: $name', async (recorded) => {
  const { markers, incomplete } = await readCheckout(checkOut(recorded));
  const working = markers.filter(
    ({ policy, problem }) => !problem && POLICIES.includes(`${policy!.namespace}:${policy!.name}`),
  );
  const onePerLine = [...new Map(working.map((marker) => [marker.line, marker])).values()];
  expect(incomplete).toBeNull();
  expect(onePerLine.map(({ field }) => field)).toEqual(recorded.wrote);

  const lines = recorded.content.split(/\r\n?|\n/);
  const marked = onePerLine
    .flatMap(({ value }) => value!.match(/old\d\d/) ?? [])
    .map((old) => lines.findIndex((line) => line.includes(old)) + 1);
  expect(marked).toEqual(recorded.changed);
});
