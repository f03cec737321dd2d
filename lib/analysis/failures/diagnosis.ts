import type { Subject } from '@/lib/model/finding';
import { patchOf, type RichFix } from '@/lib/model/rich-finding';
import { say, type Text } from '@/lib/text/spans';
import { MINUTE } from '@/lib/text/time';
import type { Refinement } from './credentials';

/** How long a failure that Flux retries counts as new. */
export const RETRY_GRACE = 5 * MINUTE;

export type Diagnosis = {
  title: string;
  /** What is wrong, worded to follow the object's name in a sentence. */
  problem: Text;
  fix: RichFix;
  /** `passing` may clear by itself; `routine` is expected now and then on a healthy cluster. */
  nature?: 'passing' | 'routine';
};

/** A diagnosis in the words of a more exact reason, if there is one. */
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

/** For a message that no pattern knows: it is shown whole, as evidence. */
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
