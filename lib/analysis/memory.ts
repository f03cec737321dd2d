// What Tagtrail has seen for itself. The engine's `Recorder` keeps it; rules only read it.
import type { ImageRef } from '@/lib/model/identity';
import type { ControllerName } from '@/lib/model/kinds';
import type { DelayCause, StageName } from './trace/stage';

/** Something that must make an automation run at once, whatever its interval. */
export type Trigger = {
  kind: 'request' | 'spec' | 'image';
  /** The latest time at which it can have happened. The deadline for the run counts from here. */
  at: number;
  /** The earliest time at which it can have happened. A run that started since may have handled it. */
  notBefore: number;
  policy?: { name: string; image: ImageRef };
};

/** The progress of one selected image from the registry to the workloads. */
export type TagRollout = Pick<ImageRef, 'tag' | 'digest'> & {
  /** The policy's generation when it selected the image. */
  generation: number;
  /** Tagtrail watched from its selection on, so that its times can be trusted. */
  witnessed: boolean;
  times: Partial<Record<StageName, number>>;
  /** The commit that wrote this tag, if that is known. */
  commit: string | null;
  /** The automation was seen to take the tag up, and to push nothing. */
  wasNotPushed?: boolean;
  /**
   * The waits so far, by cause. Inherited from a previous tag that was never deployed, so that a new tag does not
   * restart the clock.
   */
  waits: Partial<Record<DelayCause, { mark: string; since: number; isOverdue: boolean }>>;
  /** When a suspended, stalled or failing object last blocked it, to the minute. */
  heldAt?: number;
  isOver: boolean;
  /** It was deployed once and then reverted, so it is being rolled out again. */
  isRepeat?: boolean;
};

/** A tag whose rollout failed. `runningSince` is set while it is still selected and has come up after all. */
export type FailedTag = { tag: string; runningSince?: number };

export type ObjectMemory = {
  /** Null unless Tagtrail saw the last run end. */
  runEndedAt: number | null;
  /** When the last two finished runs started, newest first. */
  recentRuns: number[];
  triggers: Trigger[];
  resumedAt: number | null;
  /** The interval that the next run was scheduled with, if the spec has changed since. */
  scheduledInterval: number | null;
  /** `witnessed` when Tagtrail knew the object before it failed, so `since` is the true start. */
  failing: { since: number; witnessed: boolean; lastEventAt: number | null } | null;
  stalledSince: number | null;
  /** The timeline entry that began when the object was suspended. */
  suspension: { at: number } | null;
  /** The tag that a policy is pinned to, and when that pin was first seen. */
  pin?: { tag: string; since: number };
  /** How long the last good scans took that were seen from start to end. */
  scanTimes: number[];
  /** A policy's last few rollouts, oldest first. */
  rollouts?: TagRollout[];
  /** Oldest first. */
  failedTags?: FailedTag[];
  /** The scan that first showed an image repository's present tags, and whether it changed them. */
  tags?: { mark: string; at: number; wereChanged: boolean };
  /** An image repository's last few lists of tags, oldest first. */
  tagLists?: { mark: string; count: number; at: number }[];
  /** When an automation last pushed with no new tag to write. */
  repeatedPushes?: number[];
};

/** Counts per day, averaged over the part of the last week that Tagtrail watched. */
export type DailyRate = { tags: number; pushes: number; races: number };

export type ControllerMemory = {
  removedAt: number | null;
  /** When Tagtrail last saw one of its objects finish a run. */
  activeAt: number | null;
};

export type Memory = {
  /** By `idOf`. */
  objects: ReadonlyMap<string, ObjectMemory>;
  controllers: ReadonlyMap<ControllerName, ControllerMemory>;
  /** When each Deployment that has no available pod was seen to lose the last one. */
  unavailableSince: ReadonlyMap<string, number>;
  /** When a Receiver last asked each object to reconcile. */
  deliveries: ReadonlyMap<string, number>;
  /** For the objects that have been watched long enough to tell. */
  dailyRates: ReadonlyMap<string, DailyRate>;
};

export const TAG_LISTS_KEPT = 8;
