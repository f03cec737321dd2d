import { latest } from '@/lib/text/time';
import type { Condition } from './identity';
import type { FluxObject } from './objects';

/** The controller has said that a run is under way. Most automation runs do not say so. */
export function isInProgress(object: FluxObject): boolean {
  return object.reconciling?.reason === 'Progressing';
}

/** Stalled takes precedence, because a stalled object's Ready condition may keep an older failure's reason. */
export function failureOf(object: Pick<FluxObject, 'ready' | 'stalled'>): Condition | null {
  return object.stalled ?? (object.ready?.status === 'False' ? object.ready : null);
}

/** Up to Flux 2.2 these end a run with no retry, and without the Stalled condition. */
const FINAL_REASONS = ['GitRepositoryNotAvailable', 'AccessDenied', 'MissingUpdateStrategy'];

export function isNeverRequeued(object: FluxObject): boolean {
  if (object.stalled) return true;
  const reason = failureOf(object)?.reason ?? '';
  return object.kind === 'ImageUpdateAutomation' && FINAL_REASONS.includes(reason);
}

export function isPaused(object: FluxObject): boolean {
  return object.suspended || object.deleting;
}

export function wasEverReconciled(object: FluxObject): boolean {
  if (object.ready ?? object.reconciling ?? object.stalled) return true;
  if (object.kind === 'ImageUpdateAutomation') return object.lastRunAt !== null;
  if (object.kind === 'ImageRepository') return object.lastScan !== null;
  return object.kind === 'ImagePolicy' && object.selected !== null;
}

/** A failing run does not update `status.observedGeneration`, but does set it on the failure's condition. */
export function hasUnobservedSpec(object: FluxObject): boolean {
  const seen = latest([object.observedGeneration, failureOf(object)?.observedGeneration]);
  return seen !== null && seen < object.generation;
}

export function hasUnhandledRequest(object: FluxObject): boolean {
  return object.request !== null && object.request.token !== object.lastHandledRequest;
}

/** Every new revision begins with a wait for dependencies, and a restarted source-controller has no artifacts at first. */
export function isWaitingForInput({ reason, message }: Condition): boolean {
  return (
    reason === 'DependencyNotReady' ||
    (reason === 'ArtifactFailed' && message.includes('retrying in'))
  );
}
