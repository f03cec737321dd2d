import { memoryOf, type Context } from '@/lib/analysis/context';
import { controllerStartedAt } from '@/lib/model/controllers';
import { describeMoment } from '@/lib/model/mentions';
import type { ImageRepository } from '@/lib/model/objects';
import type { RichEvidence } from '@/lib/model/rich-finding';
import { hasUnobservedSpec, isInProgress, isNeverRequeued, isPaused } from '@/lib/model/status';
import { formatAge, formatDuration, latest } from '@/lib/text/time';
import { ownWords } from '@/lib/text/words';
import { SLACK, type Schedule } from './schedule';

function deadlineEvidence([wait, what]: [number, string], slack: number): RichEvidence {
  const terms = `${formatDuration(wait)} ${what} + ${formatDuration(slack)} margin`;
  return {
    label: 'Expected within',
    value: ownWords(`${formatDuration(wait + slack)} (${terms})`),
  };
}

function runningScanSchedule(startedAt: number, timeout: number, earliestStart: number): Schedule {
  const dueAt = Math.max(startedAt, earliestStart);
  return {
    dueAt,
    deadline: dueAt + timeout + SLACK,
    runLimit: timeout,
    started: true,
    describeProblem: (now) => `has been running the same scan for ${formatAge(now - startedAt)}`,
    evidence: (now) => [
      { label: 'Scan began', value: describeMoment(startedAt, now) },
      deadlineEvidence([timeout, 'timeout'], SLACK),
    ],
  };
}

/**
 * Computes when an image repository's next scan is due. Null if no scan is expected, or if scans are failing,
 * because retries then follow Flux's backoff instead of the interval.
 */
export function scanSchedule(context: Context, repository: ImageRepository): Schedule | null {
  const { interval, timeout, lastScan } = repository;
  if (isPaused(repository) || isNeverRequeued(repository)) return null;
  if (interval === null || timeout === null) return null;
  const memory = memoryOf(context, repository);
  const earliestStart =
    latest([controllerStartedAt(context.snapshot, repository), memory?.resumedAt]) ?? 0;

  if (isInProgress(repository)) {
    const startedAt = repository.reconciling?.changedAt;
    return startedAt ? runningScanSchedule(startedAt, timeout, earliestStart) : null;
  }
  if (repository.ready?.status !== 'True' || !lastScan || interval === 0) return null;

  // Without history, count from the last spec change, because that change may have resumed the repository
  // after weeks of suspension.
  const changedAt = !memory && hasUnobservedSpec(repository) ? repository.specChangedAt : 0;
  if (changedAt === null) return null;
  const wait = Math.max(interval, memory?.scheduledInterval ?? 0);
  const dueAt = Math.max(lastScan.at, memory?.runEndedAt ?? 0, changedAt, earliestStart) + wait;
  return {
    dueAt,
    deadline: dueAt + 2 * SLACK,
    runLimit: timeout,
    started: false,
    describeProblem: (now) => `has not been scanned for ${formatAge(now - lastScan.at)}`,
    evidence: (now) => [
      { label: 'Last scan', value: describeMoment(lastScan.at, now) },
      deadlineEvidence([wait, 'interval'], 2 * SLACK),
    ],
  };
}
