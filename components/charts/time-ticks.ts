import { DAY, HOUR, MINUTE, SECOND } from '@/lib/text/time';

const STEPS = [
  10 * SECOND,
  30 * SECOND,
  MINUTE,
  2 * MINUTE,
  5 * MINUTE,
  10 * MINUTE,
  15 * MINUTE,
  30 * MINUTE,
  HOUR,
  2 * HOUR,
  3 * HOUR,
  6 * HOUR,
  12 * HOUR,
  DAY,
  2 * DAY,
  7 * DAY,
];

function localOffset(at: number): number {
  return -new Date(at).getTimezoneOffset() * MINUTE;
}

/** Round local times across a range, no more than `most` of them. */
export function timeTicks(
  from: number,
  to: number,
  most: number,
  offsetAt = localOffset,
): number[] {
  const fitting = (to - from) / Math.max(most - 1, 1);
  const step = STEPS.find((candidate) => candidate >= fitting) ?? Math.ceil(fitting / DAY) * DAY;
  const ticks: number[] = [];
  for (
    let local = Math.ceil((from + offsetAt(from)) / step) * step;
    local - offsetAt(to) <= to;
    local += step
  ) {
    // The offset can change within the range, when the clocks do.
    ticks.push(local - offsetAt(local - offsetAt(from)));
  }
  return [...new Set(ticks)].filter((tick) => tick >= from && tick <= to);
}

const PIXELS_PER_TICK = 80;

export function ticksAcross(from: number, to: number, width: number): number[] {
  return timeTicks(from, to, Math.floor(width / PIXELS_PER_TICK));
}

export function formatTick(at: number): string {
  const date = new Date(at);
  if (date.getHours() + date.getMinutes() + date.getSeconds() === 0) {
    return date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' });
  }
  return date.toLocaleTimeString(undefined, {
    hourCycle: 'h23',
    timeStyle: date.getSeconds() ? 'medium' : 'short',
  });
}
