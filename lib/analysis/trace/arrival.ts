import type { Context } from '@/lib/analysis/context';
import { diagnose } from '@/lib/analysis/failures/diagnose';
import { isQueued } from '@/lib/analysis/stalls/queues';
import { isImageObject } from '@/lib/model/objects';
import { hasPassed } from '@/lib/model/snapshot';
import { failureOf, isNeverRequeued, isPaused } from '@/lib/model/status';
import { MINUTE } from '@/lib/text/time';
import { admitsTag, outranks } from './choice';
import { consumersOf } from './consumers';
import { STAGES, type StageName } from './stage';
import type { Trace } from './trace';
import { specHasImage } from './trace-input';

// Decides whether it is still worth waiting for a tag to reach a stage.

/** The result of waiting for a tag. `unknown` means that the stage cannot be observed from this cluster. */
export type WaitPrediction = 'reached' | 'waiting' | 'blocked' | 'superseded' | 'unknown';

/** How long to wait for a bot to merge a pull request. After this time, a person is assumed to be needed. */
const MERGE_GRACE = MINUTE;

function needsPerson(context: Context, { stop, stages }: Trace): boolean {
  const { snapshot } = context;
  if (!stop) return false;
  if (stop.wait?.cause === 'awaiting-merge')
    return hasPassed(snapshot, (stop.at ?? Infinity) + MERGE_GRACE);
  // A reverted tag or a changed ConfigMap needs no person, because Flux deploys the tag on its next scheduled
  // run.
  if (stop.state !== 'blocked' || stop.cause === 'reverted' || stop.cause === 'awaiting-reapply')
    return false;
  const [holder] = stop.objects;
  if (stop.cause || !holder || 'rollout' in holder || !isImageObject(holder) || isPaused(holder))
    return true;
  if (isQueued(context, holder)) return false;
  const failure = failureOf(holder);
  if (!failure || isNeverRequeued(holder)) return true;
  const { cause, diagnosis } = diagnose(snapshot, holder, failure);
  // A new image has no tags yet, which causes both of these errors. They clear when a scan finds the first
  // tag.
  const isFirstTag =
    stages[0]?.state !== 'done' && (cause === 'no-matching-tag' || cause === 'registry-not-found');
  return !diagnosis.nature && !isFirstTag;
}

export function predictWait(context: Context, trace: Trace, stage: StageName): WaitPrediction {
  const { policy, stages, stop } = trace;
  const [tag, currentTag] = [trace.tag ?? '', policy.selected?.tag];
  const target = STAGES.indexOf(stage);
  const isOvertaken =
    currentTag !== undefined &&
    currentTag !== tag &&
    admitsTag(policy, tag) &&
    outranks(policy, currentTag, tag);
  // If the workloads' specs have the tag, it is being rolled out, even if a newer tag has been selected
  // since.
  const consumers = consumersOf(context, policy);
  const isInWorkloads =
    consumers.length > 0 &&
    consumers.every((each) => specHasImage(each, { tag, digest: null }) === true);
  if (stages[target]?.state === 'done' && !(stage === 'running' && isOvertaken && !isInWorkloads))
    return 'reached';
  if (isOvertaken && !isInWorkloads) return 'superseded';
  if (stop && STAGES.indexOf(stop.name) <= target)
    return needsPerson(context, trace) ? 'blocked' : 'waiting';
  return stage === 'scanned' ? 'waiting' : 'unknown';
}
