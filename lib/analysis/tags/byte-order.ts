/**
 * Compares strings as Go does, by UTF-8 bytes. JavaScript compares UTF-16 units, which can give a different
 * order.
 */
export function compareBytes(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return Math.sign((a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1));
}
