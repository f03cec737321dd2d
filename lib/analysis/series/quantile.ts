/** The index of a quantile among `count` sorted values. */
export function quantileIndex(count: number, share: number): number {
  return Math.max(Math.ceil(share * count) - 1, 0);
}

/**
 * Computes a quantile by the nearest-rank method, so the result is always one of the values. `share` is from
 * 0 to 1.
 */
export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[quantileIndex(values.length, share)] ?? NaN;
}
