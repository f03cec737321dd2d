import type { InputProvider } from '@/lib/model/objects';
import { hasPassedFor, type Snapshot } from '@/lib/model/snapshot';
import { failureOf, hasUnhandledRequest, isPaused } from '@/lib/model/status';
import { SLACK } from './schedule';

/**
 * Returns when a late input provider should have scanned, or null if it is on time. A provider does not
 * record its scan times. Each scan briefly sets Ready to Unknown, so Ready's last transition time is used
 * instead.
 */
export function providerDueAt(snapshot: Snapshot, provider: InputProvider): number | null {
  const { ready, interval, timeout, hasSchedule, nextScheduledAt } = provider;
  const scannedAt = ready?.changedAt;
  if (!scannedAt || isPaused(provider) || failureOf(provider) || interval === 0) return null;
  const isScanning = ready.status === 'Unknown';
  // Count from a pending reconcile request if there is one. After a resume, the last scan may be weeks old.
  const askedAt = hasUnhandledRequest(provider) ? provider.request?.at : null;
  const dueAt = isScanning
    ? scannedAt
    : Math.max(scannedAt + interval, (hasSchedule && nextScheduledAt) || 0, askedAt ?? 0);
  return hasPassedFor(snapshot, provider, dueAt + timeout + 2 * SLACK) ? dueAt : null;
}
