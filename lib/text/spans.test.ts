import { expect, it } from 'vitest';
import { dataOf, listOfObjects, named, referenceIn } from '@/lib/model/mentions';
import { plain, runsOf, say, visiblePart, type ObjectRef, type Text } from './spans';

const ref = (namespace: string, name = 'web'): ObjectRef => ({
  kind: 'ImagePolicy',
  namespace,
  name,
});
const seenFrom = (text: Text, ...namespaces: string[]) => {
  const visible = visiblePart(text, ({ namespace }) => namespaces.includes(namespace!));
  return visible && plain(visible);
};

it('hides the data of each object that may not be seen, and nothing else', () => {
  const text = say`${named(ref('a'))} has ${dataOf(ref('b'), '1.2.3')}, since ${3} runs.`;
  expect(seenFrom(text, 'a', 'b')).toBe('a/web has 1.2.3, since 3 runs.');
  expect(seenFrom(text, 'a')).toBe('a/web has (hidden), since 3 runs.');
  expect(JSON.stringify(visiblePart(text, ({ namespace }) => namespace === 'a'))).not.toMatch(
    /"b"|1\.2\.3/,
  );
});

it('shows a span only if the user may see every object that it was read from', () => {
  const text = dataOf([ref('a'), ref('b')], 'both', say`one of them`);
  expect([seenFrom(text, 'a', 'b'), seenFrom(text, 'a')]).toEqual(['both', 'one of them']);
  expect(seenFrom(dataOf([ref('a'), ref('b')], 'both'), 'a')).toBeNull();
});

it('lists the first objects that the user may see, and counts the rest', () => {
  const objects = ['a', 'b'].flatMap((namespace) =>
    ['p', 'q', 'r', 's'].map((name) => ref(namespace, name)),
  );
  expect(plain(listOfObjects(objects))).toBe('a/p, a/q, a/r and 5 more');
  expect(seenFrom(listOfObjects(objects), 'b')).toBe('b/p, b/q, b/r and 5 more');
  expect(seenFrom(listOfObjects(objects), 'c')).toBeNull();
});

it('shows a name from a visible spec, without linking to the hidden object', () => {
  const text = referenceIn(ref('a'), 'ImageRepository', { namespace: 'b', name: 'base' });
  expect(runsOf(visiblePart(text, ({ namespace }) => namespace === 'a')!)).toEqual(['b/base']);
  expect(runsOf(text)).toEqual([
    { text: 'b/base', object: { kind: 'ImageRepository', namespace: 'b', name: 'base' } },
  ]);
});
