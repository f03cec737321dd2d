// Reads a controller's queue metrics to find how busy its workers are, and whether a worker is stuck.
import { sumBy } from 'es-toolkit';
import type { Context } from '@/lib/analysis/context';
import { SLACK } from '@/lib/analysis/stalls/schedule';
import type { Controller } from '@/lib/model/controller-objects';
import { watches } from '@/lib/model/controllers';
import { ALL_FLUX_KINDS, type FluxKind } from '@/lib/model/kinds';
import { gitTimeoutOf } from '@/lib/model/links';
import type { FluxObject } from '@/lib/model/objects';
import { all, sourceOf, type Snapshot } from '@/lib/model/snapshot';
import { isInProgress, isPaused } from '@/lib/model/status';
import { cached } from '@/lib/model/tracking/cached';
import { latest, MINUTE, SECOND } from '@/lib/text/time';
import { numeral, ownWords, type Words } from '@/lib/text/words';
import { MAX_SAMPLE_AGE, recentPointsOf, leaderMetricsOf } from './leader-metrics';

/** The longest that a run may take when its timeouts are unknown, or do not cover the whole run. */
const FALLBACK_RUN_LIMIT = 15 * MINUTE;

export type Load = {
  /** The work queue's name, which is the object kind in lower case. */
  queue: string;
  kind: FluxKind | null;
  /** The end of the one-minute step that these values were measured in. */
  at: number;
  workers: number;
  busy: number | null;
  depth: number | null;
  longestRun: number;
  /** The longest that any healthy run in this queue can take. */
  runLimit: number;
  isStuck: boolean;
};

function runLimitOf(snapshot: Snapshot, object: FluxObject): number {
  switch (object.kind) {
    case 'ImageUpdateAutomation':
      return 2 * gitTimeoutOf(snapshot, object);
    case 'ImageRepository':
      return object.timeout ?? FALLBACK_RUN_LIMIT;
    // The timeout applies separately to each of up to four stages: hooks, apply, wait, and a test or
    // rollback.
    case 'GitRepository':
    case 'Kustomization':
    case 'HelmRelease':
      return Math.max(4 * object.timeout, FALLBACK_RUN_LIMIT);
    default:
      return FALLBACK_RUN_LIMIT;
  }
}

/**
 * Whether an object might be running now. Idle objects are excluded from the queue's run limit, or a single
 * object with a 24h timeout would hide a hang for a day. An object that has just finished is still included,
 * because the metrics lag behind.
 */
function mayBeRunning({ now }: Snapshot, object: FluxObject): boolean {
  if (isPaused(object)) return isInProgress(object);
  const announcesEachRun = object.kind === 'ImageRepository' || object.kind === 'Kustomization';
  const endedAt = latest([
    object.ready?.changedAt,
    object.kind === 'ImageRepository' ? object.lastScan?.at : null,
  ]);
  return (
    !announcesEachRun || object.reconciling !== null || now - (endedAt ?? now) < 2 * MAX_SAMPLE_AGE
  );
}

export function queueLimitOf(
  snapshot: Snapshot,
  controller: Controller,
  kind: FluxKind | null,
): number {
  const objects = kind
    ? all(snapshot, kind).filter(
        (object) => watches(controller, object) && mayBeRunning(snapshot, object),
      )
    : [];
  const isSeen = (each: FluxKind): boolean =>
    sourceOf(snapshot, each, controller.watchNamespace)?.asOf != null;
  const seesAll =
    kind &&
    objects.length > 0 &&
    isSeen(kind) &&
    (kind !== 'ImageUpdateAutomation' || isSeen('GitRepository'));
  return objects.reduce(
    (limit, object) => Math.max(limit, runLimitOf(snapshot, object)),
    seesAll ? 0 : FALLBACK_RUN_LIMIT,
  );
}

function measureLoads(context: Context, controller: Controller): Load[] {
  const vitals = leaderMetricsOf(context, controller);
  if (!vitals) return [];
  return vitals.recent.flatMap(({ metric, queue, points }): Load[] => {
    const last = points.at(-1);
    if (metric !== 'longestRun' || !last) return [];
    const kind = ALL_FLUX_KINDS.find((name) => name.toLowerCase() === queue) ?? null;
    const runLimit = queueLimitOf(context.snapshot, controller, kind);
    const longestRun = last.high * SECOND;
    return [
      {
        queue,
        kind,
        at: last.at,
        workers: controller.flags.concurrent,
        busy: recentPointsOf(vitals, 'busyWorkers', queue).at(-1)?.high ?? null,
        depth: recentPointsOf(vitals, 'queueDepth', queue).at(-1)?.high ?? null,
        longestRun,
        runLimit,
        isStuck: longestRun > runLimit + SLACK,
      },
    ];
  });
}

const allLoads = cached(
  (context: Context) =>
    new Map(all(context.snapshot, 'Deployment').map((each) => [each, measureLoads(context, each)])),
);

export function loadsOf(context: Context, controller: Controller): Load[] {
  return allLoads(context).get(controller) ?? [];
}

/** Counts the busy workers. This is cheaper than `loadsOf`, which also reads the timeout of every object. */
export function busyWorkersOf(context: Context, controller: Controller): number {
  const series = leaderMetricsOf(context, controller)?.recent ?? [];
  return sumBy(
    series.filter(({ metric }) => metric === 'busyWorkers'),
    ({ points }) => points.at(-1)?.high ?? 0,
  );
}

export function describeLoad({ busy, workers, depth }: Load): Words {
  const queued = depth === null ? '' : `, ${numeral(depth)} in the queue`;
  return ownWords(`${busy ?? 'An unknown number'} of ${workers} busy${queued}`);
}
