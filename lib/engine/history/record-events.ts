// Adds details from Kubernetes Events to the timeline. Kubernetes drops most of Flux's Events, so status
// changes remain the main source.
import { isLegacyAutomation } from '@/lib/model/controllers';
import type { Automation, ClusterEvent } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { pushEntry } from '@/lib/store/entry';
import type { TimeRange } from '@/lib/store/history-store';
import { latest, SECOND } from '@/lib/text/time';
import type { Journal } from './journal';
import { buildFailureEntry } from './record-runs';

const COMBINED = /^\(combined from similar events\): /;
const PUSH =
  /^(?:commit+ed and )?pushed (?:commit|change) '?([0-9a-f]{7,64})'? to (?:branch )?'?([^'\s]+)'?[^\n]*\n?(.*)$/is;
const MAX_COMMIT_MESSAGE_LENGTH = 1000;
/** The longest expected time between an Event and the status update for the same run. */
const EVENT_LAG = 2 * SECOND;

export function recordPushEvent(journal: Journal, event: ClusterEvent): void {
  const [, commit, branch, message = ''] = PUSH.exec(event.message.replace(COMBINED, '')) ?? [];
  if (!commit) return;
  const detail = {
    branch,
    message: message.trim().slice(0, MAX_COMMIT_MESSAGE_LENGTH) || undefined,
  };
  journal.enrich(pushEntry(commit, event.lastAt, detail));
}

/**
 * Counts a repeated failure. Up to Flux 2.2 the status does not change when a failure repeats, so only Events
 * show it.
 */
export function recordRepeatedFailure(
  journal: Journal,
  snapshot: Snapshot,
  automation: Automation,
  event: ClusterEvent,
): void {
  const { track } = journal;
  if (!track.failing || event.lastAt < track.failing.since - EVENT_LAG) return;
  const knownAt =
    latest([track.failing.lastEventAt, track.failing.since, track.fold?.entry.until]) ?? 0;
  track.failing.lastEventAt = latest([track.failing.lastEventAt, event.lastAt]);
  // Count only identical messages here. A different message also changes the status, and is counted when that
  // change is recorded.
  const isRepeat =
    event.count > 1 && event.lastAt > knownAt && event.message === track.failureMessage;
  if (isRepeat && automation.ready && isLegacyAutomation(snapshot, automation)) {
    journal.addOrMerge(
      buildFailureEntry(
        snapshot,
        automation,
        automation.ready,
        journal.clampToLastEntry(event.lastAt),
      ),
      null,
    );
  }
}

/** Records a failure that began and ended while Tagtrail was not watching. */
export function recordMissedFailure(
  journal: Journal,
  snapshot: Snapshot,
  automation: Automation,
  event: ClusterEvent,
  gap: TimeRange,
): void {
  const isInStatus = event.lastAt >= (journal.track.failingAfterGap ?? Infinity) - EVENT_LAG;
  if (isInStatus || event.lastAt <= gap.from + EVENT_LAG || event.lastAt > gap.to) return;
  const message = event.message.replace(COMBINED, '');
  const failure = {
    status: 'False',
    reason: event.reason,
    message,
    changedAt: null,
    observedGeneration: null,
  };
  // An Event's count includes any repeats from before the gap, which are recorded already.
  const beganInGap = event.firstAt > gap.from;
  const entry = buildFailureEntry(
    snapshot,
    automation,
    failure,
    beganInGap ? event.firstAt : event.lastAt,
  );
  journal.enrich({
    ...entry,
    key: `failure:${event.name}:${event.lastAt}`,
    until: event.lastAt,
    count: beganInGap ? event.count : 1,
  });
}
