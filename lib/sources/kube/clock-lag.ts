// Measures how far a controller's clock is behind. The controller writes its own time into its
// Lease, which is compared with the time at which the renewal arrives.
import type { ClusterObject } from '@/lib/model/objects';
import { MINUTE, SECOND } from '@/lib/text/time';

/** A smaller lag may only be a slow watch, and every deadline tolerates it. */
export const MIN_CLOCK_LAG = 30 * SECOND;
const JITTER = 5 * SECOND;
const LONGEST_RENEWAL = MINUTE;

/** `seenAt` is null for an object that may have changed long before it was listed. */
export function withClockLag(
  earlier: ClusterObject | undefined,
  object: ClusterObject,
  seenAt: number | null,
): ClusterObject {
  if (object.kind !== 'Lease' || earlier?.kind !== 'Lease') return object;
  const step = (object.renewedAt ?? 0) - (earlier.renewedAt ?? 0);
  const isRenewal = seenAt !== null && object.holder === earlier.holder && step > 0;
  if (!isRenewal) return { ...object, clockLag: earlier.clockLag };
  const lag = seenAt - (object.renewedAt ?? seenAt);
  const isMeasured = lag >= MIN_CLOCK_LAG && step <= LONGEST_RENEWAL;
  // Every deadline depends on the lag, so a renewal's jitter does not move it.
  const isAsBefore = Math.abs(lag - earlier.clockLag) < JITTER;
  return { ...object, clockLag: isMeasured ? (isAsBefore ? earlier.clockLag : lag) : 0 };
}
