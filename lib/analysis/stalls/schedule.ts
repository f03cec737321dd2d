import type { RichEvidence } from '@/lib/model/rich-finding';
import { MINUTE } from '@/lib/text/time';

export const SLACK = MINUTE;

/** When an object's next run is due, and the deadline after which it is late. */
export type Schedule = {
  /** When the run that is awaited should have been queued. */
  dueAt: number;
  deadline: number;
  /** The longest that one healthy run can take. */
  runLimit: number;
  /** The controller has said that it began this run, so it is not waiting in the queue. */
  started: boolean;
  /** What is wrong once the deadline has passed, worded to follow the object's name in a sentence. */
  describeProblem(now: number): string;
  /** The arithmetic behind the deadline. */
  evidence(now: number): RichEvidence[];
};
