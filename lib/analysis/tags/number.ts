const digits = (digit: string): string => `${digit}+(?:_${digit}+)*`;
const mantissa = (run: string): string => String.raw`(?:${run}(?:\.(?:${run})?)?|\.${run})`;
const EXPONENT = `[+-]?${digits('[0-9]')}`;
const DECIMAL = new RegExp(`^${mantissa(digits('[0-9]'))}(?:e${EXPONENT})?$`, 'i');
const HEXADECIMAL = new RegExp(
  `^0x(?:_(?=[0-9a-f]))?${mantissa(digits('[0-9a-f]'))}p${EXPONENT}$`,
  'i',
);

function hexadecimalValue(text: string): number {
  const [significand = '', exponent] = text.slice(2).split(/p/i);
  const [whole = '', fraction = ''] = significand.split('.');
  const integer = Number(BigInt(`0x${whole}${fraction}`));
  // Multiplies in two steps, since 2 ** power may overflow even when the result does not.
  const power = Number(exponent) - 4 * fraction.length;
  const half = Math.trunc(power / 2);
  return integer && integer * 2 ** half * 2 ** (power - half);
}

function magnitudeOf(text: string): number | null {
  if (/^inf(inity)?$/i.test(text)) return Infinity;
  const plain = text.replaceAll('_', '');
  let value = NaN;
  if (DECIMAL.test(text)) value = Number(plain);
  else if (HEXADECIMAL.test(text)) value = hexadecimalValue(plain);
  return Number.isFinite(value) ? value : null;
}

/**
 * Parses a number as Go's ParseFloat does, which accepts NaN. Returns null where Go returns an error, such as
 * on overflow.
 */
export function parseNumber(text: string): number | null {
  if (/^\d{1,20}$/.test(text)) return Number(text);
  if (/^nan$/i.test(text)) return NaN;
  const magnitude = magnitudeOf(text.replace(/^[+-]/, ''));
  return magnitude !== null && text.startsWith('-') ? -magnitude : magnitude;
}
