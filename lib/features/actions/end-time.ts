// Validates the end time that a user enters for a suspension or a freeze.
import { z } from 'zod';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { DAY, parseTime } from '@/lib/text/time';

/** Parses an RFC 3339 time into milliseconds since the epoch. */
export const untilInput = z.string().transform(parseTime).pipe(z.number());

export const INVALID_END_TIME =
  'The end time must be in the future, at most one year from now, and must include its time zone.';

export function isValidEnd(viewer: Viewer, until: number): boolean {
  return until > viewer.now() && until <= viewer.now() + 366 * DAY;
}
