import type { Subject } from '@/lib/model/finding';
import { patchOf, type RichFix } from '@/lib/model/rich-finding';
import { say, type Text } from '@/lib/text/spans';
import { MINUTE } from '@/lib/text/time';
import type { Refinement } from './credentials';

/** For this long, a failure that Flux is retrying is reported only as info, because it may clear by itself. */
export const RETRY_GRACE = 5 * MINUTE;

export type Diagnosis = {
  title: string;
  /** What is wrong, worded to follow the object's name in a sentence. */
  problem: Text;
  fix: RichFix;
  /**
   * `passing` marks a failure that may be temporary. `routine` marks one that healthy clusters also have at
   * times.
   */
  nature?: 'passing' | 'routine';
};

/** Replaces a diagnosis's general problem and fix with more specific ones, if there are any. */
export function applyRefinement(
  diagnosis: Diagnosis,
  object: Subject,
  reason: Refinement | null,
): Diagnosis {
  if (!reason) return diagnosis;
  const { problem = diagnosis.problem, text, patch } = reason;
  return {
    ...diagnosis,
    problem,
    fix: { ...diagnosis.fix, text, ...(patch && { change: patchOf(object, patch) }) },
  };
}

/** The diagnosis for an error that matches no known pattern. The finding shows the full error as evidence. */
export function unknownFailure(title: string): Diagnosis {
  return {
    title,
    problem: say`is failing with an error that Tagtrail does not recognise`,
    fix: {
      text: say`Read Flux's error message, and check the controller's log from around the time of the failure.`,
    },
    nature: 'passing',
  };
}
