import type { ObjectMemory } from '@/lib/analysis/memory';
import type { ImageRef } from '@/lib/model/identity';
import type { ImageObject } from '@/lib/model/objects';
import type { TimelineEntry } from '@/lib/store/entry';

/** The state kept for one object between observations. Stored as JSON. */
export type Track = ObjectMemory & {
  uid: string;
  generation: number;
  interval: number | null;
  /** The last observed spec of an automation. Null for other kinds. */
  spec: unknown;
  requestToken: string | null;
  inProgress: boolean;
  /** When Tagtrail saw the current registry scan begin. */
  scanBeganAt: number | null;
  /** The run or scan time of the last finished run. */
  lastRunAt: number | null;
  pushCommit: string | null;
  /** Each policy's tag as of the last successful run. */
  writtenTags: Record<string, string> | null;
  writtenDigests?: string;
  selected: ImageRef | null;
  failureMessage: string | null;
  /**
   * If the object was failing when Tagtrail resumed watching after a gap, the time at which that failure
   * began.
   */
  failingAfterGap: number | null;
  /**
   * True if a run was recorded from the object's conditions, and the controller has not yet written the rest
   * of the status.
   */
  awaitsStatus: boolean;
  /** The current stall or failure. The next successful run is recorded as the recovery from it. */
  trouble: { kind: 'stall' | 'failure'; since: number } | null;
  /** The entry that the next no-op run or identical failure is merged into. */
  fold: { entry: TimelineEntry; earlierUntil: number | null; runAt: number | null } | null;
  stall: TimelineEntry | null;
  suspension: TimelineEntry | null;
  /**
   * The time of the newest entry. No later entry is dated before it, so entries stay in order although Flux
   * rounds times to whole seconds.
   */
  lastEntryAt: number;
};

/** When and how a version of an object was observed. */
export type ObservedChange = {
  at: number;
  /** True if a watch reported the change as it happened. False if it was found later, in a list response. */
  isLive: boolean;
  /**
   * True if the object comes from the first list response after a period in which Tagtrail was not watching.
   */
  followsGap: boolean;
  /** The earliest time at which the change can have happened. */
  notBefore: number;
  isFirst: boolean;
};

export function newTrack(object: ImageObject): Track {
  return {
    uid: object.uid,
    generation: object.generation,
    interval: object.kind === 'ImagePolicy' ? null : object.interval,
    spec: object.kind === 'ImageUpdateAutomation' ? object.spec : null,
    requestToken: object.request?.token ?? null,
    inProgress: false,
    scanBeganAt: null,
    scanTimes: [],
    lastRunAt: null,
    runEndedAt: null,
    recentRuns: [],
    triggers: [],
    resumedAt: null,
    scheduledInterval: null,
    pushCommit: null,
    writtenTags: null,
    selected: null,
    failing: null,
    failureMessage: null,
    failingAfterGap: null,
    awaitsStatus: false,
    trouble: null,
    fold: null,
    stall: null,
    stalledSince: null,
    suspension: null,
    lastEntryAt: 0,
  };
}
