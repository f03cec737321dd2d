import { LRUCache } from 'lru-cache';
import { COMPARATORS, type Bound, type Comparator } from './comparators';
import { IDENTIFIERS, parseShortVersion, type Version } from './semver';

type Comparison = { holds: Comparator; bound: Bound };
/** A parsed semver range. A version matches if it passes all comparisons in at least one alternative. */
export type Range = { alternatives: Comparison[][] };

// These two limits on a range are the same as in image-reflector-controller.
export const LONGEST_RANGE = 512;
const MOST_ALTERNATIVES = 32;
const CACHED_CHARACTERS = 200_000;

// This deliberately copies a quirk of Flux's parser: it accepts `|` inside a number, so the range `1 - 2||3 -
// 4` is not parsed as two alternatives.
const NUMBER = String.raw`[\dxX*|]+`;
const NUMBERS = String.raw`${NUMBER}(?:\.${NUMBER}){0,2}`;
const BOUND = String.raw`v?${NUMBERS}(?:-${IDENTIFIERS})?(?:\+${IDENTIFIERS})?`;
const SPAN = new RegExp(` ?(${BOUND}) - (${BOUND}) ?`, 'g');
const COMPARISON = new RegExp(`([!=<>~^]*) ?(${BOUND})(?: ?, ?(?!$)| |$)`, 'gy');

function parseBound(text: string): Bound | null {
  const [, dotted = '', prerelease = ''] = /^v?([^+-]+)([^+]*)/.exec(text) ?? [];
  const numbers = dotted.split('.');
  const wildcard = numbers.findIndex((number) => /^[xX*]$/.test(number));
  const explicitParts = wildcard < 0 ? numbers.length : wildcard;
  const filled = [...numbers.slice(0, explicitParts), '0', '0', '0'].slice(0, 3).join('.');
  const version = parseShortVersion(explicitParts === 3 ? text : filled + prerelease);
  return version && { ...version, explicitParts };
}

function parseAlternative(text: string): Comparison[] | null {
  const trimmed = text.replace(/^ +| +$/g, '').replace(/ +/g, ' ');
  const comparisons: Comparison[] = [];
  let read = 0;
  for (const [whole, operator = '', version = ''] of trimmed.matchAll(COMPARISON)) {
    const holds = COMPARATORS[operator];
    const bound = parseBound(version);
    if (!holds || !bound) return null;
    comparisons.push({ holds, bound });
    read += whole.length;
  }
  return read > 0 && read === trimmed.length ? comparisons : null;
}

function parse(text: string): Range | null {
  const alternatives = text
    .replace(/[ \t\n\f\r]+/g, ' ')
    .replace(SPAN, '>= $1, <= $2 ')
    .split('||')
    .map(parseAlternative);
  if (alternatives.length > MOST_ALTERNATIVES) return null;
  return alternatives.every((comparisons) => comparisons !== null) ? { alternatives } : null;
}

const ranges = new LRUCache<string, { range: Range | null }>({
  maxSize: CACHED_CHARACTERS,
  sizeCalculation: (_, text) => text.length + 1,
  memoMethod: (text) => ({ range: parse(text) }),
});

/** Parses a range as Masterminds semver 3.5 does, which differs from npm. Null if it is invalid. */
export function parseRange(text: string): Range | null {
  return text.length > LONGEST_RANGE ? null : ranges.memo(text).range;
}

function passes(comparisons: Comparison[], version: Version): boolean {
  return comparisons.every(({ holds, bound }) => holds(version, bound));
}

/**
 * Returns true if the version matches at least one of the range's alternatives (the parts separated by `||`).
 * A prerelease version can match only an alternative that has a prerelease in one of its bounds. The two
 * version numbers need not be the same: `1.5.0-rc.1` matches `>=1.0.0-0`, but does not match `>=1.0.0`.
 */
export function isInRange({ alternatives }: Range, version: Version): boolean {
  return alternatives.some(
    (comparisons) =>
      (!version.prerelease || comparisons.some(({ bound }) => bound.prerelease)) &&
      passes(comparisons, version),
  );
}

/**
 * Whether a version is rejected only because it is a prerelease. The same version without its prerelease
 * suffix must also be in the range, or `2.0.0-rc.1` would appear to fit `<2.0.0`.
 */
export function isExcludedOnlyAsPrerelease({ alternatives }: Range, version: Version): boolean {
  const release = { ...version, prerelease: '' };
  return alternatives.some(
    (comparisons) => passes(comparisons, version) && passes(comparisons, release),
  );
}
