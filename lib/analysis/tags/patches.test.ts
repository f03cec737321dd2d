import { expect, it } from 'vitest';
import { parsePastedTags } from './pasted';
import { exclusionPatch, pinPolicyTo, policyPatch } from './patches';
import { selectTag, type TagPolicy } from './select-tag';

const SEMVER: TagPolicy = { order: { by: 'semver', range: '>=1.0.0' }, filter: null };
const BY_NUMBER: TagPolicy = {
  order: { by: 'numerical', direction: 'asc' },
  filter: { pattern: '^main-(\\d+)$', extract: '$1' },
};

it.each<[string, TagPolicy, string, string[], object]>([
  ['by its range', SEMVER, '1.1.0', ['1.2.0'], { policy: { semver: { range: '1.1.0' } } }],
  [
    'by a filter where versions tie',
    SEMVER,
    '1.1.0',
    ['v1.1.0'],
    { filterTags: { pattern: '^1\\.1\\.0$' } },
  ],
  [
    'by a new order where the old one cannot read the tag',
    BY_NUMBER,
    'main-7',
    ['main-8'],
    {
      policy: { numerical: null, alphabetical: { order: 'asc' } },
      filterTags: { pattern: '^main-7$', extract: null },
    },
  ],
])('pins a policy %s', (_, policy, tag, others, spec) => {
  const next = pinPolicyTo(policy, tag, others);
  expect(policyPatch(policy, next)).toEqual({ spec });
  expect(selectTag(next, [...others, tag, '9.9.9', 'main-99']).selected).toBe(tag);
});

it('patches only what differs', () => {
  expect(policyPatch(SEMVER, SEMVER)).toBeNull();
  expect(policyPatch(BY_NUMBER, { ...BY_NUMBER, filter: null })).toEqual({
    spec: { filterTags: null },
  });
});

it('excludes a tag and keeps the other exclusions', () => {
  expect(exclusionPatch(['^.*\\.sig$'], ['1.2.0'])).toEqual({
    spec: { exclusionList: ['^.*\\.sig$', '^1\\.2\\.0$'] },
  });
});

it.each([
  '1.0.0\r\n1.1.0\n',
  '1.0.0, 1.1.0, 1.0.0',
  '- "1.0.0"\n- 1.1.0',
  'registry.example.com:5000/web:1.0.0 web:1.1.0@sha256:abc',
  '{"Repository": "web", "Tags": ["1.0.0", "1.1.0"]}',
  '["1.0.0", "1.1.0"]',
])('reads pasted tags from %j', (text) => {
  expect(parsePastedTags(text)).toEqual({ tags: ['1.0.0', '1.1.0'], ignored: 0 });
});

it('counts the pasted words that are not valid tags', () => {
  expect(parsePastedTags('1.0.0 $HOME a/b')).toEqual({ tags: ['1.0.0'], ignored: 2 });
});
