// The end time of a suspension or a freeze.
import { z } from 'zod';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { DAY, parseTime } from '@/lib/text/time';

/** An RFC 3339 time. */
export const untilInput = z.string().transform(parseTime).pipe(z.number());

export const INVALID_END_TIME =
  'The end time must be in the future, at most one year from now, and must include its time zone.';

export function isValidEnd(viewer: Viewer, until: number): boolean {
  return until > viewer.now() && until <= viewer.now() + 366 * DAY;
}
