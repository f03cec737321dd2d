// Measures how far a controller's clock is behind. The controller writes its own time into its
// Lease, which is compared with the time at which the renewal arrives.
import type { ClusterObject } from '@/lib/model/objects';
import { MINUTE, SECOND } from '@/lib/text/time';

/** A smaller lag is ignored. It may only be a delayed watch event, and every deadline allows for that much. */
export const MIN_CLOCK_LAG = 30 * SECOND;
const JITTER = 5 * SECOND;
const LONGEST_RENEWAL = MINUTE;

/**
 * Adds the measured clock lag to a Lease. `seenAt` is when the change arrived, or null if the object came
 * from a list and may have changed long before.
 */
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
  // Small variations between renewals are ignored, because changing the lag would recompute every deadline.
  const isUnchanged = Math.abs(lag - earlier.clockLag) < JITTER;
  return { ...object, clockLag: isMeasured ? (isUnchanged ? earlier.clockLag : lag) : 0 };
}
