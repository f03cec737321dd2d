import { compareBytes } from './byte-order';

export type Version = { major: bigint; minor: bigint; patch: bigint; prerelease: string };

const LONGEST_VERSION = 256;
const LARGEST_NUMBER = 2n ** 64n - 1n;
export const IDENTIFIERS = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
const VERSION = new RegExp(
  String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-(${IDENTIFIERS}))?(?:\+${IDENTIFIERS})?$`,
);
const PADDED_NUMBER = /(?:^|\.)0\d+(?:\.|$)/;

function toUnsigned(text: string): bigint | null {
  return /^\d+$/.test(text) && BigInt(text) <= LARGEST_NUMBER ? BigInt(text) : null;
}

/** Parses a version in which the minor and patch numbers are optional. */
export function parseShortVersion(text: string): Version | null {
  const match = text.length > LONGEST_VERSION ? null : VERSION.exec(text);
  if (!match) return null;
  const major = BigInt(match[1] ?? 0);
  const minor = BigInt(match[2] ?? 0);
  const patch = BigInt(match[3] ?? 0);
  const prerelease = match[4] ?? '';
  if (major > LARGEST_NUMBER || minor > LARGEST_NUMBER || patch > LARGEST_NUMBER) return null;
  if (PADDED_NUMBER.test(prerelease)) return null;
  return { major, minor, patch, prerelease };
}

/**
 * Parses a tag as the controller does. The tag needs two dots anywhere, so `1.2` is invalid but `1.2-rc.1` is
 * valid.
 */
export function parseVersion(tag: string): Version | null {
  return tag.indexOf('.') !== tag.lastIndexOf('.') ? parseShortVersion(tag) : null;
}

function compareIdentifiers(a: string, b: string): number {
  const [first, second] = [toUnsigned(a), toUnsigned(b)];
  if (first !== null && second !== null) return Math.sign(Number(first - second));
  if (first === null && second === null) return compareBytes(a, b);
  return first === null ? 1 : -1;
}

function comparePrereleases(a: string, b: string): number {
  if (a === b) return 0;
  if (!a || !b) return a ? -1 : 1;
  const others = b.split('.');
  for (const [index, part] of a.split('.').entries()) {
    const other = others[index];
    const order = other === undefined ? 1 : compareIdentifiers(part, other);
    if (order !== 0) return order;
  }
  return -1;
}

/** Negative when `a` is the lower version, zero when they rank the same. */
export function compareVersions(a: Version, b: Version): number {
  const difference = a.major - b.major || a.minor - b.minor || a.patch - b.patch;
  return Math.sign(Number(difference)) || comparePrereleases(a.prerelease, b.prerelease);
}
