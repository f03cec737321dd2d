import type { RichEvidence } from '@/lib/model/rich-finding';
import { MINUTE } from '@/lib/text/time';

/** The safety margin that is added to each deadline. */
export const SLACK = MINUTE;

/** When an object's next run is due, and the deadline after which it is late. */
export type Schedule = {
  /** When the controller should have queued the next run. */
  dueAt: number;
  deadline: number;
  /** The longest that one healthy run can take. */
  runLimit: number;
  /** True if the object's status shows that this run has started, so it is not waiting in the queue. */
  started: boolean;
  /** What is wrong once the deadline has passed, worded to follow the object's name in a sentence. */
  describeProblem(now: number): string;
  /** Evidence rows that show the user how the deadline was calculated. */
  evidence(now: number): RichEvidence[];
};
