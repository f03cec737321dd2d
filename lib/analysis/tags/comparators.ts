import { compareVersions, type Version } from './semver';

/**
 * The version in a range comparison. `explicitParts` is how many numbers were written, such as 2 for `1.2.x`.
 */
export type Bound = Version & { explicitParts: number };
export type Comparator = (version: Version, bound: Bound) => boolean;

const PARTS = ['major', 'minor', 'patch'] as const;

function compareLeading(amount: number, version: Version, bound: Bound): number {
  const part = PARTS.slice(0, amount).find((name) => version[name] !== bound[name]);
  return part ? Number(version[part] - bound[part]) : 0;
}

function compareExplicitParts(version: Version, bound: Bound): number {
  return bound.explicitParts === 1 || bound.explicitParts === 2
    ? compareLeading(bound.explicitParts, version, bound)
    : compareVersions(version, bound);
}

const atLeast: Comparator = (version, bound) => compareVersions(version, bound) >= 0;

const atMost: Comparator = (version, bound) =>
  (bound.explicitParts === 0
    ? compareLeading(2, version, bound)
    : compareExplicitParts(version, bound)) <= 0;

const tilde: Comparator = (version, bound) => {
  const isZero = PARTS.every((name) => bound[name] === 0n);
  const fixed = isZero && bound.explicitParts === 3 ? 0 : Math.min(bound.explicitParts, 2);
  return atLeast(version, bound) && compareLeading(fixed, version, bound) === 0;
};

const caret: Comparator = (version, bound) => {
  const last = PARTS.findIndex(
    (name, index) => bound[name] > 0n || bound.explicitParts === index + 1,
  );
  return atLeast(version, bound) && compareLeading(last < 0 ? 3 : last + 1, version, bound) === 0;
};

const equal: Comparator = (version, bound) =>
  bound.explicitParts === 3 ? compareVersions(version, bound) === 0 : tilde(version, bound);

const unequal: Comparator = (version, bound) =>
  compareExplicitParts(version, bound) !== 0 ||
  (bound.explicitParts === 2 && version.prerelease !== bound.prerelease);

/**
 * These operators copy the quirks of Masterminds semver, the Go library that Flux uses. For example, `~0.0.0`
 * matches every version, and `^*` matches only 0.0.0.
 */
export const COMPARATORS: Record<string, Comparator> = {
  '': equal,
  '=': equal,
  '!=': unequal,
  '>': (version, bound) => compareExplicitParts(version, bound) > 0,
  '<': (version, bound) => !atLeast(version, bound),
  '>=': atLeast,
  '=>': atLeast,
  '<=': atMost,
  '=<': atMost,
  '~': tilde,
  '~>': tilde,
  '^': caret,
};
