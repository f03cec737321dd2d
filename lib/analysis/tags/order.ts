import type { Order } from '@/lib/model/objects';
import { compareBytes } from './byte-order';
import { parseNumber } from './number';
import { compareVersions, parseVersion, type Version } from './semver';

/** A tag's value, parsed for comparison under the policy's order. */
export type Rank = Version | number | string;

export function rankTag({ by }: Order, value: string): Rank | null {
  if (by === 'semver') return parseVersion(value);
  return by === 'numerical' ? parseNumber(value) : value;
}

function compareAscending(a: Rank, b: Rank): number {
  if (typeof a === 'object' && typeof b === 'object') return compareVersions(a, b);
  if (typeof a === 'string' && typeof b === 'string') return compareBytes(a, b);
  return Number(a > b) - Number(a < b);
}

/** Returns a positive number when the policy prefers `a` to `b`. NaN compares as equal to every number. */
export function compareRanks(order: Order, a: Rank, b: Rank): number {
  const prefersLowest = order.by !== 'semver' && order.direction === 'desc';
  return prefersLowest ? compareAscending(b, a) : compareAscending(a, b);
}
