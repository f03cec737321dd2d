import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { selectTag, type TagPolicy } from './select-tag';

type Case = { policy: TagPolicy; tags: string[]; selected: string | null; failure?: string };

const CASES = readFileSync('tests/fixtures/selection/tags.jsonl', 'utf8')
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line) as Case);

const SAME_FAILURES: [theirs: RegExp, ours: RegExp][] = [
  [/^InvalidPolicy: invalid policy/, /range is not/],
  [/invalid regular expression/, /pattern is not/],
  [/invalid numeric value/, /value of tag .* is not a number/],
  [/list argument cannot be empty/, /No tag matches/],
  [/unable to determine latest/, /No tag is a version/],
];

it.each(CASES.map((recorded, index) => ({ ...recorded, line: index + 1 })))(
  'selects as the real controller did on line $line',
  ({ policy, tags, selected, failure }) => {
    const selection = selectTag(policy, tags);
    const byChance = selection.verdicts.filter(({ reason }) => reason.includes('may pick either'));
    if (byChance.length > 0) expect(byChance.map(({ tag }) => tag)).toContain(selected);
    else expect(selection.selected).toBe(selected);

    if (!failure) expect(selection.error).toBeNull();
    else expect(selection.error).toMatch(SAME_FAILURES.find(([text]) => text.test(failure))![1]);
  },
);
