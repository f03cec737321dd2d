import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseQuantity } from './quantity';
import { DAY, formatDuration, formatTime, parseDuration, parseTime, SECOND } from './time';

const RUNS = { seed: 1, numRuns: 500 };
/** Go accepts both the micro sign and the Greek letter mu in the unit for microseconds. */
const NANOSECONDS = { ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 3.6e12 };

it('adds up the parts of a duration as Go does, in any order and with fractions', () => {
  const part = fc.tuple(fc.nat(99_999), fc.constantFrom(...Object.entries(NANOSECONDS)));
  fc.assert(
    fc.property(fc.constantFrom('', '+'), fc.array(part, { minLength: 1 }), (sign, parts) => {
      const text = parts.map(([hundredths, [unit]]) => `${hundredths / 100}${unit}`).join('');
      const total = parts.reduce((sum, [hundredths, [, size]]) => sum + hundredths * size, 0);
      expect(parseDuration(sign + text)).toBeCloseTo(total / 1e8, 3);
    }),
    RUNS,
  );
});

it('parses a formatted duration back, to the precision of its second unit', () =>
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 400 * DAY }), (duration) => {
      const text = formatDuration(duration);
      const read = parseDuration(text.replace(' ', ''))!;
      expect(formatDuration(read)).toBe(text);
      expect(duration - read).toBeGreaterThanOrEqual(0);
      expect(duration - read).toBeLessThan(Math.max(SECOND, duration / 24));
    }),
    RUNS,
  ));

it('reads a time in any zone as the same instant', () => {
  const quarters = fc.integer({ min: -48, max: 56 });
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 4e12 }), quarters, (time, offset) => {
      const zone = new Date(Math.abs(offset) * 900_000).toISOString().slice(11, 16);
      const local = formatTime(time + offset * 900_000).replace('Z', offset < 0 ? '-' : '+');
      expect(parseTime(local + zone)).toBe(time);
    }),
    RUNS,
  );
});

it('returns a finite number or null for any text', () => {
  const unit = fc.constantFrom(...'019.+-eEhmsnµ dGi', '9'.repeat(400), '2026-02-28T');
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 4 }), (text) => {
      for (const read of [parseDuration(text), parseQuantity(text), parseTime(text)])
        expect(read === null || (Number.isFinite(read) && read >= 0)).toBe(true);
    }),
    { ...RUNS, numRuns: 2000 },
  );
});

it('rejects a very long string of digits quickly', () => {
  const digits = `${'1'.repeat(1_000_000)}!`;
  expect([parseDuration(digits), parseQuantity(digits)]).toEqual([null, null]);
});
