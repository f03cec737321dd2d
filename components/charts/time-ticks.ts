// Import this file only from charts that are loaded lazily, so that d3-scale stays out of the first page load.
import { scaleTime } from 'd3-scale';

const PIXELS_PER_TICK = 80;
const MIN_PIXELS_BETWEEN_TICKS = 60;

/** Returns round local times between `from` and `to`, spaced to suit a chart that is `width` pixels wide. */
export function ticksAcross(from: number, to: number, width: number): number[] {
  const scale = scaleTime([from, to], [0, width]);
  const wanted = Math.floor(width / PIXELS_PER_TICK);
  // d3 treats the count as a hint and may return twice as many ticks, so lower the count until they fit.
  let count = Math.max(wanted, 1);
  while (count > 1 && scale.ticks(count).length > wanted + 1) count -= 1;
  // Two-day ticks start again each month, so the 31st is dropped if its label would overlap the 1st.
  return scale
    .ticks(count)
    .map(Number)
    .filter((tick, index, ticks) => {
      const next = ticks[index + 1];
      return next === undefined || scale(next) - scale(tick) >= MIN_PIXELS_BETWEEN_TICKS;
    });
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
