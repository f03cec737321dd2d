import type { Context } from '@/lib/analysis/context';
import { riseDuring, type Growth } from '@/lib/analysis/series/trend';
import type { Controller } from '@/lib/model/controller-objects';
import { limitsOf } from '@/lib/model/pods';
import { MIB } from '@/lib/text/quantity';
import { HOUR } from '@/lib/text/time';
import { findMetricGrowths, leaderMetricsOf, weekPointsOf } from './leader-metrics';

/**
 * The memory metrics in order of preference. The working set is first because the memory limit applies to it.
 */
export const MEMORY_MEASURES = {
  workingSet: 'Working set',
  resident: 'Resident memory',
  heap: 'Heap',
};
export type MemoryMeasure = keyof typeof MEMORY_MEASURES;
const MEMORY_METRICS = Object.keys(MEMORY_MEASURES) as MemoryMeasure[];

/**
 * Growth that has lasted less than this could be part of a daily cycle, so it must be larger to be reported.
 */
const PAST_DAILY_CYCLE = 36 * HOUR;

export type MemoryTrend = {
  pod: string;
  measure: MemoryMeasure;
  growth: Growth;
  heapRise: number | null;
  limit: number | null;
  timeLeft: number | null;
};

function isLargeEnough({ from, to, first, last }: Growth): boolean {
  const minRise =
    to - from >= PAST_DAILY_CYCLE ? Math.max(8 * MIB, first / 25) : Math.max(32 * MIB, first / 4);
  return last - first >= minRise;
}

export function findMemoryTrend(context: Context, controller: Controller): MemoryTrend | null {
  const vitals = leaderMetricsOf(context, controller);
  const measure = vitals && MEMORY_METRICS.find((metric) => weekPointsOf(vitals, metric));
  if (!vitals || !measure) return null;
  const limit = limitsOf(context.snapshot, controller).memory;
  for (const growth of findMetricGrowths(vitals, measure).filter(isLargeEnough)) {
    const heapRise = riseDuring(weekPointsOf(vitals, 'heap') ?? [], growth);
    // If the heap has barely grown, the rise is page cache or memory that Go has not released yet. Both can
    // be reclaimed, so this is not a leak.
    if (heapRise !== null && heapRise < (growth.last - growth.first) / 5) continue;
    const timeLeft = limit && Math.max(limit - growth.last, 0) / growth.rate;
    return { pod: vitals.pod, measure, growth, heapRise, limit, timeLeft };
  }
  return null;
}
