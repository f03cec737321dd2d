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

// Whether waiting for a tag can still succeed.

/** `unknown`: the stage cannot be seen from this cluster. */
export type WaitPrediction = 'reached' | 'waiting' | 'blocked' | 'superseded' | 'unknown';

/** A bot may merge a pull request within this. After it, a person has to. */
const MERGE_GRACE = MINUTE;

function needsPerson(context: Context, { stop, stages }: Trace): boolean {
  const { snapshot } = context;
  if (!stop) return false;
  if (stop.wait?.cause === 'awaiting-merge')
    return hasPassed(snapshot, (stop.at ?? Infinity) + MERGE_GRACE);
  // The next run of the automation, or of the reader, deploys these.
  if (stop.state !== 'blocked' || stop.cause === 'reverted' || stop.cause === 'awaiting-reapply')
    return false;
  const [holder] = stop.objects;
  if (stop.cause || !holder || 'rollout' in holder || !isImageObject(holder) || isPaused(holder))
    return true;
  if (isQueued(context, holder)) return false;
  const failure = failureOf(holder);
  if (!failure || isNeverRequeued(holder)) return true;
  const { cause, diagnosis } = diagnose(snapshot, holder, failure);
  // The first tag of an image mends both of these, once a scan finds it.
  const isFirstTag =
    stages[0]?.state !== 'done' && (cause === 'no-matching-tag' || cause === 'registry-not-found');
  return !diagnosis.nature && !isFirstTag;
}

export function predictWait(context: Context, trace: Trace, stage: StageName): WaitPrediction {
  const { policy, stages, stop } = trace;
  const [tag, present] = [trace.tag ?? '', policy.selected?.tag];
  const target = STAGES.indexOf(stage);
  const isOvertaken =
    present !== undefined &&
    present !== tag &&
    admitsTag(policy, tag) &&
    outranks(policy, present, tag);
  // A workload that names the tag is rolling it out, even if a newer one has been selected since.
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
