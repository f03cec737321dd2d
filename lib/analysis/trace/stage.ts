import type { Edit, Subject } from '@/lib/model/finding';
import type { Condition, ImageRef } from '@/lib/model/identity';
import { dataOf } from '@/lib/model/mentions';
import type { FluxObject } from '@/lib/model/objects';
import { type FixChange } from '@/lib/model/rich-finding';
import type { DeployTarget } from '@/lib/model/workloads';
import { say, type ObjectRef, type Text } from '@/lib/text/spans';
import { MINUTE, SECOND } from '@/lib/text/time';

export const STAGES = [
  'scanned',
  'selected',
  'committed',
  'fetched',
  'applied',
  'running',
] as const;
export type StageName = (typeof STAGES)[number];

export type StageState = 'blocked' | 'waiting' | 'unknown' | 'done';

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
  | 'markers-ignored'
  | 'reverted'
  | 'push-lost'
  | 'awaiting-reapply'
  | 'awaiting-merge'
  | 'branch-mismatch'
  | 'source-pinned'
  | 'source-behind'
  | 'apply-failing'
  | 'workload-behind'
  | 'value-unused'
  | 'chart-not-packaged'
  | 'changed-by-hand'
  | 'rollout-paused'
  | 'rollout-stuck';

/** What a tag is waiting for, and what to do if it does not arrive. */
export type Delay = {
  cause: DelayCause;
  /** Replaces the cause's usual title, so that different reasons for one cause are listed as different problems. */
  title?: string;
  /** True once the delay counts as a fault. */
  isOverdue: boolean;
  /** True if the delay may be intentional or may end by itself, so it is reported only for information. */
  isMinor?: boolean;
  /** Identifies the stage's current content, such as its old commit. A wait keeps its start while this stays the same. */
  mark?: string;
  advice: Text;
  /** The object to reconcile, if not the first of the step's `objects`. Null when reconciling would not help. */
  toReconcile?: FluxObject | null;
  /** A command to run instead of reconciling. */
  command?: Text;
  change?: FixChange;
  /** The line in Git that stops the tag from being deployed. */
  location?: { file: string; line: number };
  /** The tag to pin the app to in order to roll back, and the object that this tag was read from. */
  rollBackTo?: { tag: string; from: Subject };
  /** True if the pods fail because the image reference is malformed. No tag causes that, so a rollback does not help. */
  isImageInvalid?: boolean;
};

/** The smallest change that makes an app accept a tag, and its effect on the other known tags. */
export type TagChange = {
  edits: Edit[];
  alsoAccepts: string[];
  noLongerAccepts: string[];
  selects: string;
};

/** `text` has a leading space. `change` is null if it would select a tag that has failed before. */
export type TagProposal = { text: Text; change: TagChange | null; from: ObjectRef[] };

export type Step = {
  state: StageState;
  /** When the tag reached this stage, or since when it has been waiting for it. */
  at: number | null;
  detail: Text;
  /** The objects involved in this stage. If the tag is waiting, the first is the one that it is waiting for. */
  objects: (FluxObject | DeployTarget)[];
  /** The tag that is currently at this stage, if it is known. */
  tag?: string;
  /** The workload that `tag` was read from, when that is not among `objects`. */
  tagFrom?: DeployTarget;
  /** The commit at this stage. At the `committed` stage, it is set only if this commit introduced the tag. */
  commit?: string;
  /** True if the tag had passed this stage and was then reverted or rolled back. */
  isUndone?: boolean;
  /** True if the tag waits at this stage, but the next stage would stop it anyway and gives the reason. */
  isSideIssue?: boolean;
  /** Set if the app's rules or exclusions stop the tag here. */
  proposal?: TagProposal;
  delay?: Delay;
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

export function isMissing({ state, isSideIssue }: Step): boolean {
  return (state === 'waiting' && !isSideIssue) || state === 'blocked';
}

/** Returns the step's delay if it is overdue. A step that another rule explains, such as a suspension, has none. */
export function faultOf({ delay }: Step): Delay | null {
  return delay?.isOverdue ? delay : null;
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
 * Quotes a message from Flux and ends it with a full stop. A failed build can print pages of output, and a refused
 * patch is quoted whole. The reason usually comes last, so it is the middle of a long message that is left out.
 */
export function quoteMessage(object: Subject | DeployTarget, message: string): Text {
  const text = message.trim().replace(/"\{\\"(?:[^"\\]|\\.)*"/g, '"…"');
  const half = LONGEST_MESSAGE / 2;
  const shortened =
    text.length > LONGEST_MESSAGE ? `${text.slice(0, half)} … ${text.slice(-half)}` : text;
  return dataOf(object, shortened.replace(/\.?$/, '.'));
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
