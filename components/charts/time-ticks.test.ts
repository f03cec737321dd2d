import { afterEach, expect, it, vi } from 'vitest';
import { DAY, formatTime, HOUR, MINUTE } from '@/lib/text/time';
import { ticksAcross } from './time-ticks';

const FROM = Date.parse('2026-03-27T10:20:00Z');

afterEach(() => vi.unstubAllEnvs());

it('puts ticks on round hours of the local time zone', () => {
  vi.stubEnv('TZ', 'Asia/Kolkata');
  expect(ticksAcross(FROM, FROM + DAY, 400).map(formatTime)).toEqual([
    '2026-03-27T12:30:00Z',
    '2026-03-27T18:30:00Z',
    '2026-03-28T00:30:00Z',
    '2026-03-28T06:30:00Z',
  ]);
});

it('keeps ticks on local midnight when daylight saving time begins', () => {
  vi.stubEnv('TZ', 'Europe/Berlin');
  expect(ticksAcross(FROM, FROM + 3 * DAY, 320).map(formatTime)).toEqual([
    '2026-03-27T23:00:00Z',
    '2026-03-28T23:00:00Z',
    '2026-03-29T22:00:00Z',
  ]);
});

it.each([356, 540, 1100])('leaves room for the labels at a width of %i px', (width) => {
  // The 7-day range crosses the end of a 31-day month.
  for (const length of [MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY]) {
    const ticks = ticksAcross(FROM, FROM + length, width);
    const gaps = ticks.slice(1).map((tick, index) => ((tick - ticks[index]!) / length) * width);
    expect(ticks.length).toBeGreaterThanOrEqual(2);
    expect(ticks.length).toBeLessThanOrEqual(width / 80 + 1);
    expect(Math.min(...gaps)).toBeGreaterThanOrEqual(60);
  }
});
