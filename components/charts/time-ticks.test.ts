import { expect, it } from 'vitest';
import { DAY, formatTime, HOUR } from '@/lib/text/time';
import { timeTicks } from './time-ticks';

const FROM = Date.parse('2026-03-27T10:20:00Z');

it('falls on round local hours, and no more of them than fit', () => {
  expect(timeTicks(FROM, FROM + DAY, 5, () => 5.5 * HOUR).map(formatTime)).toEqual([
    '2026-03-27T12:30:00Z',
    '2026-03-27T18:30:00Z',
    '2026-03-28T00:30:00Z',
    '2026-03-28T06:30:00Z',
  ]);
});

it('stays on midnight when the clocks change', () => {
  const offsetAt = (at: number) => (at < Date.parse('2026-03-29T01:00:00Z') ? HOUR : 2 * HOUR);
  expect(timeTicks(FROM, FROM + 3 * DAY, 5, offsetAt).map(formatTime)).toEqual([
    '2026-03-27T23:00:00Z',
    '2026-03-28T23:00:00Z',
    '2026-03-29T22:00:00Z',
  ]);
});
