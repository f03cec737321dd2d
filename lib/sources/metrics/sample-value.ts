const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/**
 * Returns NaN if the text is not a number. `Number` alone would turn an empty string into 0, which looks
 * healthy.
 */
export function parseSampleValue(text: string): number {
  if (DECIMAL.test(text)) return Number(text);
  if (!/^[+-]?Inf$/.test(text)) return NaN;
  return text.startsWith('-') ? -Infinity : Infinity;
}
