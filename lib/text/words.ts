const LIST = new Intl.ListFormat('en-GB');

export function numeral(amount: number): string {
  return amount.toLocaleString('en-US');
}

export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${numeral(amount)} ${amount === 1 ? singular : plural}`;
}

/** `a, b and c`, or `a, b, c and 4 more` past the limit. */
export function listOf(items: readonly string[], limit = 3): string {
  const shown = items.slice(0, limit);
  if (items.length > limit) shown.push(`${numeral(items.length - limit)} more`);
  return LIST.format(shown);
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
