import { z } from 'zod';
import { LONGEST_TIME_RANGE } from '@/lib/features/choices';
import type { TimeRange } from '@/lib/store/history-store';
import { DAY, MINUTE, parseDuration, parseTime } from '@/lib/text/time';

export const timeQuery = z.string().transform((text, context) => {
  // An unescaped "+" in a URL is decoded as a space, so restore it in the time zone offset.
  const time = parseTime(text.replace(/ (\d\d:\d\d)$/, '+$1'));
  if (time === null) context.addIssue('expected an RFC 3339 time');
  return time ?? z.NEVER;
});

export const rangeQuery = z.object({
  range: z
    .string()
    .transform(parseDuration)
    .pipe(z.number().min(MINUTE).max(LONGEST_TIME_RANGE))
    .nullable()
    .catch(null),
  from: timeQuery.nullable().catch(null),
  to: timeQuery.nullable().catch(null),
});

/**
 * Returns the time range that a page's URL asks for: either fixed `from` and `to` times, or a `range` that
 * ends now.
 */
export function resolveTimeRange(
  { range, from, to }: z.infer<typeof rangeQuery>,
  now: number,
  otherwise: TimeRange = { from: now - DAY, to: now },
): TimeRange {
  if (from !== null && to !== null) return { from, to: Math.max(to, from + MINUTE) };
  return range ? { from: now - range, to: now } : otherwise;
}

/** Returns the last 24 hours, or a shorter range if Tagtrail started recording more recently. */
export function lastDayWatched(now: number, watchedFrom: number | null): TimeRange {
  return {
    from: now - Math.min(Math.max((now - (watchedFrom ?? now)) * 1.1, 15 * MINUTE), DAY),
    to: now,
  };
}
