// A one-word summary of a trace, for lists that are too long to trace every app in full.
import type { Context } from '@/lib/analysis/context';
import type { App } from '@/lib/model/objects';
import { failureOf, isWaitingForInput } from '@/lib/model/status';
import { imageOf } from './choice';
import { isDelivered } from './delivered';
import type { StageName } from './stage';
import { isBehind, traceOf, type Trace } from './trace';

/**
 * How far an app's tag has got. If the value is a stage name, nothing blocks the tag, and that stage is the
 * last one it is known to have reached.
 */
export type AppProgress =
  | StageName
  | 'held'
  | 'awaiting-merge'
  | 'on-its-way'
  | 'retrying'
  | 'no-automation'
  | 'stuck'
  | 'blocked'
  | 'unknown';

export type AppStatus = Pick<Trace, 'image' | 'tag'> & { isBehind: boolean; progress: AppProgress };

function progressOf(trace: Trace): AppProgress {
  const { stop, stages, blocker, automation } = trace;
  const isHeld = [...(stop?.objects ?? []), ...(stages[0]?.objects ?? [])].some(
    (each) => 'suspended' in each && each.suspended,
  );
  // Check for a blocked stage before checking for a suspension, because suspending the scan does not fix a
  // fault at a later stage.
  if (stop?.state === 'blocked' && stop.cause)
    return !stop.isMinor ? 'stuck' : stop.cause === 'awaiting-reapply' ? 'on-its-way' : 'held';
  if (isHeld) return 'held';
  const failures = (stop?.objects ?? []).flatMap(
    (each) => ('stalled' in each && failureOf(each)) || [],
  );
  if (stop?.state === 'waiting' && failures.some((each) => !isWaitingForInput(each)))
    return 'retrying';
  if (isBehind(trace) && stop?.state === 'waiting')
    return stop.wait?.cause === 'awaiting-merge' ? 'awaiting-merge' : 'on-its-way';
  if (
    !automation &&
    trace.policy.kind === 'ImagePolicy' &&
    (stop ? stop.name === 'committed' : blocker)
  )
    return 'no-automation';
  if (stop?.state === 'blocked') return isBehind(trace) ? 'stuck' : 'blocked';
  if (blocker) return automation?.suspended ? 'held' : 'blocked';
  return stages.findLast(({ state }) => state === 'done')?.name ?? 'unknown';
}

export function appStatusOf(context: Context, policy: App): AppStatus {
  if (isDelivered(context, policy))
    return {
      image: imageOf(context.snapshot, policy),
      tag: policy.selected?.tag ?? null,
      isBehind: false,
      progress: 'running',
    };
  return statusOfTrace(traceOf(context, policy));
}

export function statusOfTrace(trace: Trace): AppStatus {
  const { image, tag } = trace;
  return { image, tag, isBehind: isBehind(trace), progress: progressOf(trace) };
}
