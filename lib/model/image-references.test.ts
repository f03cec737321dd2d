import fc from 'fast-check';
import { expect, it } from 'vitest';
import { imageLinesIn } from '@/lib/analysis/markers/image-lines';
import { canonicalImage, registryOf } from './hosts';
import { parseImageRef } from './parse/image-objects';

const RUNS = { seed: 1, numRuns: 500 };

// These generators follow the image reference grammar of github.com/distribution/reference.
const registry = fc.oneof(
  fc.stringMatching(/^[a-zA-Z]{1,5}(-[a-z0-9]{1,3})?\.(example|test)(:[1-9][0-9]{3})?$/),
  fc.constantFrom('localhost', 'localhost:5000', '127.0.0.1:5000', '[::1]:5000'),
);
const path = fc
  .array(fc.stringMatching(/^[a-z][a-z0-9]{0,4}((_|__|-|--)[a-z0-9]{1,3})?x$/), {
    minLength: 1,
    maxLength: 3,
  })
  .map((parts) => parts.join('/'));
const reference = fc
  .record({
    host: fc.option(registry),
    path,
    tag: fc.oneof(fc.constant(''), fc.stringMatching(/^\w[\w.-]{0,20}$/)),
    digest: fc.option(fc.stringMatching(/^sha256:[0-9a-f]{64}$/), { freq: 2 }),
  })
  .map(({ host, path, tag, digest }) => {
    const name = host ? `${host}/${path}` : path;
    return {
      host,
      name,
      tag,
      digest,
      text: `${name}${tag && `:${tag}`}${digest ? `@${digest}` : ''}`,
    };
  });

it('splits any reference into the parts that it was made of', () =>
  fc.assert(
    fc.property(reference, ({ text, host, name, tag, digest }) => {
      expect(parseImageRef(text)).toEqual({ name, tag, digest });
      expect(registryOf(name)).toBe(host?.toLowerCase() ?? 'docker.io');
      expect(canonicalImage(canonicalImage(name))).toBe(canonicalImage(name));
    }),
    RUNS,
  ));

it('gives every spelling of a Docker Hub image one name', () =>
  fc.assert(
    fc.property(path, (name) => {
      const full = name.includes('/') ? name : `library/${name}`;
      for (const host of ['', 'docker.io/', 'index.docker.io/', 'Registry-1.Docker.io:443/'])
        for (const spelling of [name, full])
          expect(canonicalImage(host + spelling)).toBe(`docker.io/${full}`);
    }),
    { ...RUNS, numRuns: 100 },
  ));

it('finds any reference in a manifest', () =>
  fc.assert(
    fc.property(reference, fc.constantFrom('"', "'"), ({ text, tag }, quote) => {
      // Skip tags that end like a file name, because `imageLinesIn` treats those references as files.
      fc.pre(!/\.(git|png|gif|svg)$/.test(tag));
      expect(imageLinesIn('a.yaml', `spec:\n  - image: ${quote}${text}${quote}\n`)).toEqual([
        { file: 'a.yaml', line: 2, image: text },
      ]);
    }),
    RUNS,
  ));

it('keeps every character of text that is not a valid reference', () =>
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'a1./: é') }), (text) => {
      const { name, tag } = parseImageRef(text);
      expect([name, `${name}:${tag}`]).toContain(text);
    }),
    RUNS,
  ));
