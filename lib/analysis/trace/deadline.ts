// Decides when a tag has waited at a stage for so long that the stage counts as blocked.
import { controllerStartedAt } from '@/lib/model/controllers';
import { hasPassedFor, type KindInNamespace } from '@/lib/model/snapshot';
import { failureOf, hasUnobservedSpec } from '@/lib/model/status';
import type { Text } from '@/lib/text/spans';
import { earliest, MINUTE } from '@/lib/text/time';
import type { DelayCause, Step } from './stage';
import type { TraceInput } from './trace-input';

/** After a resume or a controller restart, Flux gets this long to catch up before a wait counts as a fault. */
const CATCH_UP_GRACE = 5 * MINUTE;

type Deadline = {
  /**
   * The deadline can pass only while the watch on this kind is working, so that a lost watch causes no false
   * alarm.
   */
  clock: KindInNamespace;
  allowance: number;
  cause: DelayCause;
  /**
   * Identifies the stage's current content, such as its old commit. The wait's start time is kept for as long
   * as this value stays the same.
   */
  mark?: string;
  detail?: Text;
  /** If true, no extra time is allowed after a resume or restart, because the evidence shows a real fault. */
  isCertain?: boolean;
};

/**
 * Starts the wait at the time when the earliest tag got stuck at this stage, so that a new tag does not reset
 * it.
 */
export function withEarliestWaitStart(
  { rollout }: TraceInput,
  waiting: Step,
  cause: DelayCause,
  mark = waiting.commit ?? waiting.tag,
): Step {
  const earlier = rollout?.waits[cause];
  const at = earliest([waiting.at, earlier?.mark === mark ? earlier?.since : null]);
  return { ...waiting, at, ...(mark && { wait: { cause, mark } }) };
}

function isCatchingUp(
  { context: { snapshot }, rollout }: TraceInput,
  { objects }: Step,
  clock: KindInNamespace,
): boolean {
  const isRecent = (at: number | null | undefined): boolean =>
    at != null && !hasPassedFor(snapshot, clock, at + CATCH_UP_GRACE - 1);
  return (
    // If the rollout had already finished, the tag was only just reverted, so Flux needs time to catch up.
    rollout?.isOver ||
    isRecent(rollout?.heldAt) ||
    objects.some(
      (object) =>
        !('rollout' in object) &&
        !failureOf(object) &&
        (isRecent(controllerStartedAt(snapshot, object)) ||
          (hasUnobservedSpec(object) && isRecent(object.specChangedAt ?? Infinity))),
    )
  );
}

/**
 * Turns a waiting step into a blocked step once its deadline has passed. A wait whose start time is unknown
 * never becomes blocked.
 */
export function applyWaitDeadline(input: TraceInput, waiting: Step, deadline: Deadline): Step {
  const { clock, allowance, cause, mark, detail = waiting.detail } = deadline;
  const timed = withEarliestWaitStart(input, waiting, cause, mark);
  const earlier = input.rollout?.waits[cause];
  // Once overdue, a wait stays overdue. Otherwise it would flap, because a failing object looks merely in
  // progress during each retry.
  const wasOverdue = earlier?.isOverdue === true && earlier.mark === timed.wait?.mark;
  const isOverdue =
    timed.at !== null &&
    hasPassedFor(input.context.snapshot, clock, wasOverdue ? -Infinity : timed.at + allowance) &&
    (deadline.isCertain || !isCatchingUp(input, waiting, clock));
  return isOverdue ? { ...timed, state: 'blocked', cause, detail } : timed;
}
