/** The index of a quantile among `count` sorted values. */
export function quantileIndex(count: number, share: number): number {
  return Math.max(Math.ceil(share * count) - 1, 0);
}

/** By nearest rank: the least value that this share of the values do not exceed. */
export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[quantileIndex(values.length, share)] ?? NaN;
}
