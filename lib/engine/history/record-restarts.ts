import { diagnoseTermination, TERMINATION_PHRASES } from '@/lib/analysis/health/terminations';
import type { Controller } from '@/lib/model/controller-objects';
import { leaseOf } from '@/lib/model/controllers';
import { leaderOf } from '@/lib/model/pods';
import type { Snapshot } from '@/lib/model/snapshot';
import { createEntry, type TimelineEntry } from '@/lib/store/entry';
import { MINUTE } from '@/lib/text/time';

/** Kubernetes waits up to five minutes before it starts a failing container again. */
const MAX_BACKOFF = 7 * MINUTE;

/**
 * Builds a restart entry for the time when the controller's current pod became leader. It includes the reason
 * if the previous container was terminated.
 */
export function buildRestartEntry(
  snapshot: Snapshot,
  controller: Controller,
): TimelineEntry | null {
  const lease = leaseOf(snapshot, controller);
  const pod = leaderOf(snapshot, controller)?.pod;
  const at = lease ? lease.holder && lease.acquiredAt : pod?.running?.since;
  if (!at) return null;
  const ended = pod?.lastTermination;
  const causedRestart = ended?.at && ended.at <= at && at - ended.at < MAX_BACKOFF;
  const ending = pod && causedRestart ? diagnoseTermination(snapshot, pod, ended) : null;
  const because = ending && !ending.isGuess ? ` after it ${TERMINATION_PHRASES[ending.cause]}` : '';
  return createEntry('restart', at, at, `${controller.name} restarted${because}`, {
    cause: because ? ending?.cause : undefined,
  });
}
