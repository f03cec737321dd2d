import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isInRange, LONGEST_RANGE, parseRange } from './range';
import { parseVersion } from './semver';

const RUNS = { seed: 1, numRuns: 300 };
const DIGITS = [0, 1, 2, 3];
/** Every version from 0.0.0 to 3.3.3, encoded as a number. For example, 1.2.3 is 123. */
const RELEASES = DIGITS.flatMap((a) =>
  DIGITS.flatMap((b) => DIGITS.map((c) => a * 100 + b * 10 + c)),
);
const dotted = (release: number) => [...String(release).padStart(3, '0')].join('.');

/** A bound covers the releases from `low` up to, but not including, `high`. */
const bound = fc
  .record({
    parts: fc.array(fc.nat(3), { minLength: 1, maxLength: 3 }),
    prefix: fc.constantFrom('', 'v'),
    wildcard: fc.constantFrom('', '.x', '.X', '.*'),
  })
  .map(({ parts, prefix, wildcard }) => {
    const low = Number(parts.join('').padEnd(3, '0'));
    const next = (kept: number) =>
      Number(parts.slice(0, kept).join('').padEnd(3, '0')) + 10 ** (3 - kept);
    const text = prefix + parts.join('.') + (parts.length < 3 ? wildcard : '');
    return { text, parts, low, high: next(parts.length), next };
  })
  // Skip version 0.0.0, for which Masterminds semver does not behave as documented.
  .filter(({ low }) => low > 0);

type Term = { text: string; holds(release: number): boolean };

/** Generates a comparison, with the result that the documentation of Masterminds semver specifies for it. */
const comparison = fc
  .tuple(
    bound,
    fc.constantFrom('', '=', '!=', '>', '>=', '<', '<=', '~', '^'),
    fc.constantFrom('', ' '),
  )
  .map(([{ text, parts, low, high, next }, operator, space]): Term => {
    const [from, to] = {
      '': [low, high],
      '=': [low, high],
      '!=': [low, high],
      '>': [high, Infinity],
      '>=': [low, Infinity],
      '<': [0, low],
      '<=': [0, high],
      '~': [low, next(Math.min(parts.length, 2))],
      '^': [low, next(parts.findIndex((part) => part > 0) + 1)],
    }[operator] as [number, number];
    return {
      text: operator + space + text,
      holds: (release) => (release >= from && release < to) !== (operator === '!='),
    };
  });
const span = fc.tuple(bound, bound).map(([first, last]): Term => ({
  text: `${first.text} - ${last.text}`,
  holds: (release) => release >= first.low && release < last.high,
}));
const some = { minLength: 1, maxLength: 3 };
const alternatives = fc.array(fc.oneof(fc.array(comparison, some), fc.tuple(span)), some);

it('allows exactly the releases that its operators are documented to allow, and no prereleases', () =>
  fc.assert(
    fc.property(alternatives, fc.constantFrom(' ', ',', ', '), (terms, and) => {
      const text = terms.map((each) => each.map((term) => term.text).join(and)).join(' || ');
      const range = parseRange(text)!;
      const admitted = (suffix: string) =>
        RELEASES.filter((release) => isInRange(range, parseVersion(dotted(release) + suffix)!));
      expect(admitted(''), text).toEqual(
        RELEASES.filter((release) =>
          terms.some((each) => each.every(({ holds }) => holds(release))),
        ),
      );
      expect(admitted('-rc.1'), text).toEqual([]);
    }),
    RUNS,
  ));

it('never throws on a maximum-length range made of repeated characters', () => {
  const unit = fc.constantFrom(...'01x*.|-+,~^<>=! va', ' - ', '||');
  fc.assert(
    fc.property(fc.string({ unit, minLength: 1, maxLength: 4 }), unit, (motif, end) => {
      const range = parseRange(''.padEnd(LONGEST_RANGE - end.length, motif) + end);
      expect(range === null || range.alternatives.every(({ length }) => length > 0)).toBe(true);
    }),
    RUNS,
  );
});
