import { expect, it } from 'vitest';
import { labelSelector, matches, parseSelector } from './selector';

it.each([
  ['', true],
  ['shard', true],
  ['!shard', false],
  ['!constructor', true],
  ['shard=one', true],
  ['shard == two', false],
  ['shard!=one', false],
  ['tier!=web', true],
  ['shard in (two, one),example.com/team', true],
  ['shard notin (one)', false],
])('%j selects as kubectl does', (text, expected) => {
  expect(matches(parseSelector(text)!, { shard: 'one', 'example.com/team': 'a' })).toBe(expected);
});

it('rejects invalid selectors', () => {
  expect(parseSelector('shard in one')).toBeNull();
  expect(labelSelector({}, [{ key: 'a', operator: 'Near', values: [] }])).toBeNull();
});
