import type { Subject } from '@/lib/model/finding';
import type { Condition, ImageRef } from '@/lib/model/identity';
import { dataOf } from '@/lib/model/mentions';
import type { FluxObject } from '@/lib/model/objects';
import type { AppPod, DeployTarget } from '@/lib/model/workloads';
import { say, type Text } from '@/lib/text/spans';
import { latest, MINUTE, SECOND } from '@/lib/text/time';

export const STAGES = [
  'scanned',
  'selected',
  'committed',
  'fetched',
  'applied',
  'running',
] as const;
export type StageName = (typeof STAGES)[number];

/** Worst first. */
const STATES = ['blocked', 'waiting', 'unknown', 'done'] as const;
export type StageState = (typeof STATES)[number];

/** What a stage may take beyond its objects' own intervals and timeouts. */
export const STAGE_GRACE = 10 * MINUTE;
/** What a wait is allowed once the evidence says that it will not end by itself. Only the watches can still be behind. */
export const WATCH_LAG_GRACE = 30 * SECOND;

/** Flux's times are whole seconds, and come from several clocks. */
export const TIMESTAMP_TOLERANCE = 3 * SECOND;

export type DelayCause =
  | 'not-committed'
  | 'reverted'
  | 'awaiting-reapply'
  | 'awaiting-merge'
  | 'source-pinned'
  | 'source-behind'
  | 'apply-failing'
  | 'workload-behind'
  | 'rollout-stuck';

export type Step = {
  state: StageState;
  /** When the tag reached this stage, or since when it has been waiting for it. */
  at: number | null;
  detail: Text;
  /** The tag that is there now, if that is known. */
  tag?: string;
  /** The workload that `tag` was read from, when that is not among `objects`. */
  tagFrom?: DeployTarget;
  /** At `committed`, only the commit that wrote this very tag. */
  commit?: string;
  /** At `committed`, a push that holds the tag, which may be a later one. */
  pushed?: string;
  /** What the tag passes through here. Where it waits, the first is what it waits for. */
  objects: (FluxObject | DeployTarget)[];
  /** The tag had got past this stage, and somebody took it back. */
  isUndone?: boolean;
  /** It may be meant, or end by itself, so it is no more than worth knowing. */
  isMinor?: boolean;
  /** What to do, where this stage's evidence says more than its cause does. */
  advice?: Text;
  /** The object to reconcile, if not the first of `objects`. Null when reconciling would not help. */
  toReconcile?: FluxObject | null;
  /** The line in Git that holds the tag up. */
  location?: { file: string; line: number };
  /** The tag to pin the app to, so as to go back. */
  rollBackTo?: { tag: string; from: Subject };
  /** The pod that shows what is wrong. */
  pod?: AppPod;
  /** Set once the wait is past normal and no other finding explains it. */
  cause?: DelayCause;
  /** The `cause` that this wait gets once overdue. `mark` identifies what the stage has now, such as its old commit. */
  wait?: { cause: DelayCause; mark: string };
};

export type Stage = Step & { name: StageName };

export type WantedImage = Pick<ImageRef, 'tag' | 'digest'>;

export function step(
  state: StageState,
  at: number | null | undefined,
  detail: Text,
  more: Partial<Step> = {},
): Step {
  return { state, at: at ?? null, detail, objects: [], ...more };
}

export function isMissing({ state }: Step): boolean {
  return state === 'waiting' || state === 'blocked';
}

/** A stage with several parallel paths has the state of the slowest. */
export function slowestOf(steps: Step[]): Step | null {
  const rank = ({ state, cause }: Step): number => STATES.indexOf(state) - (cause ? 0.5 : 0);
  const [slowest] = steps.toSorted((a, b) => rank(a) - rank(b));
  if (slowest?.state !== 'done') return slowest ?? null;
  const objects = [...new Set(steps.flatMap((each) => each.objects))];
  return { ...slowest, at: latest(steps.map(({ at }) => at)), objects };
}

/** Null when one side has only a digest and the other only a tag. */
export function isSameImage(found: WantedImage, wanted: WantedImage): boolean | null {
  if (found.digest && wanted.digest) return found.digest === wanted.digest;
  return found.tag ? found.tag === wanted.tag : null;
}

const LONGEST_MESSAGE = 400;

/** Flux's message, ending as a sentence does. A failed build can print pages, so it is cut short. */
export function quoteMessage(object: Subject | DeployTarget, message: string): Text {
  const isLong = message.length > LONGEST_MESSAGE;
  return dataOf(
    object,
    isLong ? `${message.slice(0, LONGEST_MESSAGE)}…` : message.trim().replace(/\.?$/, '.'),
  );
}

export function isFailingWith(object: FluxObject, { message }: Condition): Text {
  return say`is failing: ${quoteMessage(object, message)}`;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

export function isSameCommit(
  first: string | null | undefined,
  second: string | null | undefined,
): boolean {
  return !!first && !!second && (first.startsWith(second) || second.startsWith(first));
}
