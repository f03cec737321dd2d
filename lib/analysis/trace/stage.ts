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

/** The states of a stage, ordered from worst to best. */
const STATES = ['blocked', 'waiting', 'unknown', 'done'] as const;
export type StageState = (typeof STATES)[number];

/** The extra time that a stage is allowed, on top of its objects' own intervals and timeouts. */
export const STAGE_GRACE = 10 * MINUTE;
/**
 * The grace period for a wait that is known not to end by itself. It only allows for Tagtrail's watches
 * lagging behind the cluster.
 */
export const WATCH_LAG_GRACE = 30 * SECOND;

/**
 * Timestamps that differ by less than this count as equal. Flux rounds them to seconds, and they come from
 * different clocks.
 */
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
  /** The tag that is currently at this stage, if it is known. */
  tag?: string;
  /** The workload that `tag` was read from, when that is not among `objects`. */
  tagFrom?: DeployTarget;
  /** The commit at this stage. At the `committed` stage, it is set only if this commit introduced the tag. */
  commit?: string;
  /**
   * At the `committed` stage, a pushed commit that contains the tag. It may be later than the commit that
   * introduced the tag.
   */
  pushed?: string;
  /**
   * The objects involved in this stage. If the tag is waiting, the first object is the one that it is waiting
   * for.
   */
  objects: (FluxObject | DeployTarget)[];
  /** True if the tag had passed this stage and was then reverted or rolled back. */
  isUndone?: boolean;
  /** True if the delay may be intentional or may end by itself, so it is reported only for information. */
  isMinor?: boolean;
  /** Specific advice for this step, which replaces the general advice for its `cause`. */
  advice?: Text;
  /** The object to reconcile, if not the first of `objects`. Null when reconciling would not help. */
  toReconcile?: FluxObject | null;
  /** The line in Git that stops the tag from being deployed. */
  location?: { file: string; line: number };
  /** The tag to pin the app to in order to roll back, and the object that this tag was read from. */
  rollBackTo?: { tag: string; from: Subject };
  /** The pod that shows what is wrong. */
  pod?: AppPod;
  /** Set when the wait has passed its deadline and no other finding explains the delay. */
  cause?: DelayCause;
  /**
   * The `cause` that this step will get if it becomes overdue. `mark` identifies the stage's current content,
   * such as its old commit.
   */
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

/**
 * Combines the steps of several parallel deployment paths into one step, which has the state of the slowest
 * path.
 */
export function slowestOf(steps: Step[]): Step | null {
  const rank = ({ state, cause }: Step): number => STATES.indexOf(state) - (cause ? 0.5 : 0);
  const [slowest] = steps.toSorted((a, b) => rank(a) - rank(b));
  if (slowest?.state !== 'done') return slowest ?? null;
  const objects = [...new Set(steps.flatMap((each) => each.objects))];
  return { ...slowest, at: latest(steps.map(({ at }) => at)), objects };
}

/**
 * Compares two images by digest if both have one, and otherwise by tag. Returns null if `found` has only a
 * digest and `wanted` has only a tag.
 */
export function isSameImage(found: WantedImage, wanted: WantedImage): boolean | null {
  if (found.digest && wanted.digest) return found.digest === wanted.digest;
  return found.tag ? found.tag === wanted.tag : null;
}

const LONGEST_MESSAGE = 400;

/**
 * Quotes a message from Flux and ends it with a full stop. Long messages are truncated, because a failed
 * build can print pages of output.
 */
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
