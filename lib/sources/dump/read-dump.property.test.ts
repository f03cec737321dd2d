import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { InputError } from '@/lib/text/input-error';
import { NOW, parseAll } from '@/tests/support/cases';
import { chain } from '@/tests/support/chain';
import { builderFor, distinct } from '@/tests/support/manifests';
import { parseDocuments } from './documents';
import { readDump } from './read-dump';

const MANIFESTS = JSON.parse(
  JSON.stringify(distinct(chain(builderFor('2.8', () => NOW)))),
) as ReturnType<typeof chain>;
const read = (bytes: Buffer) => readDump(['-'], Readable.from([bytes]));
const listOf = (items: unknown[]) => ({ apiVersion: 'v1', items, kind: 'List' });
const yamlOf = (value: unknown) =>
  stringify(value, { version: '1.1', aliasDuplicateObjects: false });

const format = fc.constantFrom<(items: unknown[]) => string>(
  (items) => JSON.stringify(listOf(items), null, 4),
  (items) => JSON.stringify(items),
  (items) => items.map((item) => JSON.stringify(item, null, 2)).join('\n'),
  (items) => yamlOf(listOf(items)),
  (items) => items.map(yamlOf).join('---\n'),
  (items) => items.map(yamlOf).join(''),
);
const encoding = fc.constantFrom<(text: string) => Buffer>(
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text) => Buffer.from(text, 'utf16le').swap16(),
);
const manifests = fc.shuffledSubarray(MANIFESTS, { minLength: 1, maxLength: 4 });

it('reads the same objects from every form that a dump takes', () =>
  fc.assert(
    fc.asyncProperty(manifests, format, encoding, async (items, write, encode) => {
      expect(await read(encode(write(items)))).toEqual(parseAll(items));
    }),
    { seed: 1 },
  ));

it('splits concatenated JSON values', () => {
  const text = fc.string({ unit: fc.constantFrom(...'{}[]"\\, a\n') });
  const value = fc.oneof(
    fc.array(text),
    fc.dictionary(text, fc.array(text), { noNullPrototype: true }),
  );
  fc.assert(
    fc.property(fc.array(value, { minLength: 1 }), fc.constantFrom('', '\n'), (values, gap) => {
      expect(parseDocuments(values.map((each) => JSON.stringify(each)).join(gap))).toEqual(values);
    }),
    { seed: 1 },
  );
});

it('either reads a dump with a piece missing or explains why it cannot', () =>
  fc.assert(
    fc.asyncProperty(manifests, format, fc.nat(), fc.nat(300), async (items, write, at, length) => {
      const text = write(items);
      const start = at % text.length;
      const result = await read(
        Buffer.from(text.slice(0, start) + text.slice(start + length)),
      ).catch((error: unknown) => error);
      if (Array.isArray(result))
        return void expect(result.length).toBeLessThanOrEqual(items.length);
      expect(result).toBeInstanceOf(InputError);
      expect(String(result)).not.toMatch(/undefined|is not a function|not iterable/);
    }),
    { seed: 1, numRuns: 200 },
  ));
