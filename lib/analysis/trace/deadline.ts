// When a wait stops being normal.
import { controllerStartedAt } from '@/lib/model/controllers';
import { hasPassedFor, type KindInNamespace } from '@/lib/model/snapshot';
import { failureOf, hasUnobservedSpec } from '@/lib/model/status';
import type { Text } from '@/lib/text/spans';
import { earliest, MINUTE } from '@/lib/text/time';
import type { DelayCause, Step } from './stage';
import type { TraceInput } from './trace-input';

/** The grace period after a resume or a restart, however long the tag was blocked before. */
const CATCH_UP_GRACE = 5 * MINUTE;

type Deadline = {
  /** The kind whose watch has to be live for the deadline to pass. */
  clock: KindInNamespace;
  allowance: number;
  cause: DelayCause;
  /** Identifies what the stage has now, such as its old commit. While that is unchanged, the wait keeps its start. */
  mark?: string;
  detail?: Text;
  /** The evidence rules out that it is only catching up after a pause. */
  isCertain?: boolean;
};

/** Dates a wait from the earliest tag that has been stuck at this stage, so that a new tag does not reset it. */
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
    // The rollout had finished, so the tag has only just been reverted.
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

/** A wait turns into a fault at its deadline. With no known start it never does. */
export function applyWaitDeadline(input: TraceInput, waiting: Step, deadline: Deadline): Step {
  const { clock, allowance, cause, mark, detail = waiting.detail } = deadline;
  const timed = withEarliestWaitStart(input, waiting, cause, mark);
  const earlier = input.rollout?.waits[cause];
  // Stay overdue: during each retry, a failing object looks as if it were merely in progress.
  const wasOverdue = earlier?.isOverdue === true && earlier.mark === timed.wait?.mark;
  const isOverdue =
    timed.at !== null &&
    hasPassedFor(input.context.snapshot, clock, wasOverdue ? -Infinity : timed.at + allowance) &&
    (deadline.isCertain || !isCatchingUp(input, waiting, clock));
  return isOverdue ? { ...timed, state: 'blocked', cause, detail } : timed;
}
