import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  DAY,
  formatAge,
  formatDuration,
  formatTime,
  HOUR,
  MINUTE,
  parseDuration,
  parseTime,
  SECOND,
} from './time';

it.each([
  ['1m0s', MINUTE],
  ['1h30m', 90 * MINUTE],
  ['1.5h', 90 * MINUTE],
  ['750ms', 750],
  ['30d', 30 * DAY],
  ['0', 0],
  ['', null],
  ['5', null],
  ['1m 5s', null],
  ['-1m', null],
  ['1w', null],
  ['9999999999h', null],
])('reads the duration %j', (text, expected) => {
  expect(parseDuration(text)).toBe(expected);
});

it('reads back any duration that Go writes', () => {
  fc.assert(
    fc.property(fc.nat(999), fc.nat(59), fc.nat(59), (hours, minutes, seconds) => {
      expect(parseDuration(`${hours}h${minutes}m${seconds}s`)).toBe(
        hours * HOUR + minutes * MINUTE + seconds * SECOND,
      );
    }),
    { seed: 1 },
  );
});

it.each([
  [-5, '0s', '0s'],
  [59 * SECOND, '59s', '59s'],
  [80 * SECOND, '1m 20s', '1m'],
  [11 * HOUR + 4 * MINUTE + 9 * SECOND, '11h 4m', '11h 4m'],
  [2 * DAY + 5 * MINUTE, '2d', '2d'],
])('writes %d ms', (duration, exact, age) => {
  expect([formatDuration(duration), formatAge(duration)]).toEqual([exact, age]);
});

it.each([
  ['2026-01-02T03:04:05Z', '2026-01-02T03:04:05Z'],
  ['2026-01-02T03:04:05.123456789+02:00', '2026-01-02T01:04:05.123Z'],
  ['2026-01-02 03:04:05.6 +0000', '2026-01-02T03:04:05.600Z'],
  ['2026-01-02T03:04:05', null],
  ['2026-02-30T00:00:00Z', null],
  ['2026-13-01T00:00:00Z', null],
  ['01/02/2026', null],
])('reads the time %j', (text, expected) => {
  const time = parseTime(text);
  expect(time && formatTime(time)).toBe(expected);
});
