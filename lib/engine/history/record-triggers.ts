import type { Trigger } from '@/lib/analysis/memory';
import { isTriggerHandled, triggersInStatus } from '@/lib/analysis/stalls/triggers';
import { isLegacyAutomation } from '@/lib/model/controllers';
import type { Automation } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { failureOf, isPaused } from '@/lib/model/status';
import type { ObservedChange, Track } from './track';

/**
 * Adds a trigger (a reason for an automation to run), and keeps only two of each kind. The oldest sets the
 * deadline for the run, and the newest is the last to be handled.
 */
export function addTrigger(track: Track, trigger: Trigger): void {
  const oldest = track.triggers.find(({ kind }) => kind === trigger.kind);
  track.triggers = [
    ...track.triggers.filter((each) => each.kind !== trigger.kind || each === oldest),
    trigger,
  ];
}

/**
 * Records a new reconcile request or spec change as a reason for the automation to run. Call this before
 * `track.generation` is updated.
 */
export function recordTriggers(
  track: Track,
  snapshot: Snapshot,
  automation: Automation,
  seen: ObservedChange,
): void {
  const token = automation.request?.token ?? null;
  const isNew = {
    request: seen.isFirst || (token !== null && token !== track.requestToken),
    spec: seen.isFirst || automation.generation !== track.generation,
    image: false,
  };
  track.requestToken = token;
  // If the reconcile request annotation was removed, the status can never show that the request was handled.
  if (token === null) track.triggers = track.triggers.filter(({ kind }) => kind !== 'request');

  const inStatus = triggersInStatus(automation, isLegacyAutomation(snapshot, automation), seen.at);
  for (const { kind, at: statedAt } of inStatus.filter((trigger) => isNew[trigger.kind])) {
    const earliest = seen.isFirst ? 0 : seen.notBefore;
    const at = seen.isLive ? seen.at : Math.min(Math.max(statedAt, earliest), seen.at);
    addTrigger(track, { kind, at, notBefore: at });
  }
}

export function dropHandledTriggers(
  track: Track,
  snapshot: Snapshot,
  automation: Automation,
): void {
  const isLegacy = isLegacyAutomation(snapshot, automation);
  // Up to Flux 2.2 a failing automation records no run time, so its triggers can never be shown to be handled.
  const expectsNoRun = isPaused(automation) || (isLegacy && failureOf(automation) !== null);
  track.triggers = track.triggers.filter(
    (trigger) => !expectsNoRun && !isTriggerHandled(snapshot, automation, trigger, isLegacy),
  );
}
