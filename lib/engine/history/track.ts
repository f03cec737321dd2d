import type { ObjectMemory } from '@/lib/analysis/memory';
import type { ImageRef } from '@/lib/model/identity';
import type { ImageObject } from '@/lib/model/objects';
import type { TimelineEntry } from '@/lib/store/entry';

/** The state kept for one object between observations. Stored as JSON. */
export type Track = ObjectMemory & {
  uid: string;
  generation: number;
  interval: number | null;
  /** Automations only. */
  spec: unknown;
  requestToken: string | null;
  inProgress: boolean;
  /** When the scan under way was seen to begin. */
  scanBeganAt: number | null;
  /** The run or scan time of the last finished run. */
  lastRunAt: number | null;
  pushCommit: string | null;
  /** Each policy's tag as of the last successful run. */
  writtenTags: Record<string, string> | null;
  writtenDigests?: string;
  selected: ImageRef | null;
  failureMessage: string | null;
  /** The start of the failure that its status showed when the last gap closed. */
  failingAfterGap: number | null;
  /** A run was recorded from its conditions, and the rest of its status is yet to come. */
  awaitsStatus: boolean;
  /** What a later success will be a recovery from. */
  trouble: { kind: 'stall' | 'failure'; since: number } | null;
  /** The entry that the next no-op run or identical failure is merged into. */
  fold: { entry: TimelineEntry; earlierUntil: number | null; runAt: number | null } | null;
  stall: TimelineEntry | null;
  suspension: TimelineEntry | null;
  /** Entries keep the order they happened in, though Flux's times are whole seconds. */
  lastEntryAt: number;
};

/** When and how a version of an object was observed. */
export type ObservedChange = {
  at: number;
  /** Through a watch, as it happened; otherwise in a list, some time after. */
  isLive: boolean;
  /** In the first list after a time that went unwatched. */
  followsGap: boolean;
  /** The change had not happened before this. */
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
