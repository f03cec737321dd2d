import { memoryOf, type Context } from '@/lib/analysis/context';
import type { Trigger } from '@/lib/analysis/memory';
import { controllerOf, controllerStartedAt, isLegacyAutomation } from '@/lib/model/controllers';
import { gitSourceOf, gitTimeoutOf } from '@/lib/model/links';
import { describeMoment } from '@/lib/model/mentions';
import type { Automation } from '@/lib/model/objects';
import { DEFAULT_FLAGS } from '@/lib/model/parse/controller';
import type { RichEvidence } from '@/lib/model/rich-finding';
import {
  failureOf,
  hasUnobservedSpec,
  isInProgress,
  isNeverRequeued,
  isPaused,
  wasEverReconciled,
} from '@/lib/model/status';
import { formatAge, formatDuration, latest } from '@/lib/text/time';
import { ownWords } from '@/lib/text/words';
import { HEARTBEAT_SPACING, lastRetryOf } from './retry-heartbeat';
import { SLACK, type Schedule } from './schedule';
import { describeTrigger, isTriggerHandled, triggersInStatus } from './triggers';

/** The longest that a healthy run can take: a checkout and a push, each limited by the Git timeout. */
function runLimitOf({ snapshot }: Context, automation: Automation): number {
  return 2 * gitTimeoutOf(snapshot, automation);
}

/** How long an automation has to handle a trigger: time for a run already in progress, plus one more run. */
function triggerTimeLimitOf(context: Context, automation: Automation): number {
  return 2 * runLimitOf(context, automation) + SLACK;
}

function maxRetryDelayOf({ snapshot }: Context, automation: Automation): number {
  return (controllerOf(snapshot, automation)?.flags ?? DEFAULT_FLAGS).maxRetryDelay;
}

function runStartOf(automation: Automation): number | null {
  // The controller sets the Reconciling condition just before it records the run's start, so check both.
  const announcedAt = isInProgress(automation) ? automation.reconciling?.changedAt : null;
  return latest([automation.lastRunAt, announcedAt]);
}

function deadlineEvidence(
  context: Context,
  automation: Automation,
  runs: 1 | 2,
  wait?: [number, string],
): RichEvidence {
  const runLimit = runLimitOf(context, automation);
  const timeout = formatDuration(runLimit / 2);
  const assumed = gitSourceOf(context.snapshot, automation) ? '' : ' assumed';
  const terms = [
    ...(wait ? [`${formatDuration(wait[0])} ${wait[1]}`] : []),
    `${runs * 2} × ${timeout}${assumed} Git timeout`,
    `${formatDuration(SLACK)} margin`,
  ];
  const total = formatDuration((wait?.[0] ?? 0) + runs * runLimit + SLACK);
  return { label: 'Expected within', value: ownWords(`${total} (${terms.join(' + ')})`) };
}

function intervalSchedule(
  context: Context,
  automation: Automation,
  earliestStart: number,
): Schedule | null {
  const memory = memoryOf(context, automation);
  const failure = failureOf(automation);
  const startedAt = runStartOf(automation);
  // With an interval of zero, the controller schedules another run only after a failure.
  if (startedAt === null || automation.interval === null || (automation.interval === 0 && !failure))
    return null;

  const wait: [number, string] = failure
    ? [maxRetryDelayOf(context, automation), 'longest retry delay']
    : [Math.max(automation.interval, memory?.scheduledInterval ?? 0), 'interval'];
  const endedAt = isInProgress(automation) ? null : (memory?.runEndedAt ?? null);
  const runs = endedAt === null ? 2 : 1;
  // A run that hung and then failed still has its old start time, so use the failure's time as the run's end.
  const from = latest([endedAt ?? startedAt, failure?.changedAt, earliestStart]) ?? startedAt;
  const runLimit = runLimitOf(context, automation);
  return {
    dueAt: from + wait[0],
    deadline: from + wait[0] + runs * runLimit + SLACK,
    runLimit,
    started: isInProgress(automation),
    describeProblem: (now) =>
      `has not finished a run for ${formatAge(now - (endedAt ?? startedAt))}`,
    evidence: (now) => [
      {
        label: endedAt ? 'Last run ended' : 'Last run began',
        value: describeMoment(endedAt ?? startedAt, now),
      },
      deadlineEvidence(context, automation, runs, wait),
    ],
  };
}

function triggerSchedule(
  context: Context,
  automation: Automation,
  trigger: Trigger,
  earliestStart: number,
): Schedule {
  const runLimit = runLimitOf(context, automation);
  // An automation's runs never overlap, so the triggered run could not start before the last one ended.
  const dueAt =
    latest([trigger.at, memoryOf(context, automation)?.runEndedAt, earliestStart]) ?? trigger.at;
  const started = isInProgress(automation);
  const ownDeadline = started ? (runStartOf(automation) ?? 0) + runLimit + SLACK : 0;
  return {
    dueAt,
    deadline: Math.max(dueAt + triggerTimeLimitOf(context, automation), ownDeadline),
    runLimit,
    started,
    describeProblem: (now) =>
      `has not responded to ${describeTrigger(trigger)} for ${formatAge(now - trigger.at)}`,
    evidence: (now) => [
      { label: 'Triggered', value: describeMoment(trigger.at, now) },
      deadlineEvidence(context, automation, 2),
    ],
  };
}

function legacyRetrySchedule(
  context: Context,
  automation: Automation,
  earliestStart: number,
): Schedule | null {
  const heartbeat = lastRetryOf(context, automation);
  if (!heartbeat) return null;
  const { at: failedAt, label } = heartbeat;
  const wait = maxRetryDelayOf(context, automation) + HEARTBEAT_SPACING;
  const runLimit = runLimitOf(context, automation);
  const dueAt = Math.max(failedAt, earliestStart) + wait;
  return {
    dueAt,
    deadline: dueAt + runLimit + SLACK,
    runLimit,
    started: false,
    describeProblem: (now) => `has not retried for ${formatAge(now - failedAt)}`,
    evidence: (now) => [
      { label, value: describeMoment(failedAt, now) },
      deadlineEvidence(context, automation, 1, [wait, 'longest gap between reported retries']),
    ],
  };
}

function pendingTriggers(context: Context, automation: Automation, isLegacy: boolean): Trigger[] {
  const known =
    memoryOf(context, automation)?.triggers ?? triggersInStatus(automation, isLegacy, null);
  const pending = known.filter(
    (trigger) => !isTriggerHandled(context.snapshot, automation, trigger, isLegacy),
  );
  const startedAt = isInProgress(automation) ? runStartOf(automation) : null;
  if (startedAt === null) return pending;
  // A run sets the Reconciling condition only when it handles a reconcile request or a new spec.
  const kind = hasUnobservedSpec(automation) || !automation.request ? 'spec' : 'request';
  return [...pending, { kind, at: startedAt, notBefore: startedAt }];
}

/**
 * Computes when an automation's next run is due. Null if no run is expected, or a missing run would not prove
 * a stall.
 */
export function automationSchedule(context: Context, automation: Automation): Schedule | null {
  if (isPaused(automation) || !wasEverReconciled(automation)) return null;
  if (isNeverRequeued(automation)) return null;
  const memory = memoryOf(context, automation);
  const isLegacy = isLegacyAutomation(context.snapshot, automation);
  const triggers = pendingTriggers(context, automation, isLegacy);

  // Without history, count from the last spec change, because that change may have resumed the automation
  // after weeks of suspension.
  const specTrigger = triggers.find(({ kind }) => kind === 'spec');
  const resumedAt = memory ? memory.resumedAt : specTrigger?.at;
  const isUndatedChange = !memory && !specTrigger && hasUnobservedSpec(automation);
  const earliestStart = latest([controllerStartedAt(context.snapshot, automation), resumedAt]) ?? 0;

  if (isLegacy && isUndatedChange) return null;
  if (isLegacy && failureOf(automation))
    return legacyRetrySchedule(context, automation, earliestStart);
  const schedules = triggers.map((trigger) =>
    triggerSchedule(context, automation, trigger, earliestStart),
  );
  const byInterval = isUndatedChange ? null : intervalSchedule(context, automation, earliestStart);
  return (
    [...schedules, ...(byInterval ? [byInterval] : [])].sort(
      (a, b) => a.deadline - b.deadline,
    )[0] ?? null
  );
}
