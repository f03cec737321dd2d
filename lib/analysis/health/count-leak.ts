// Detects goroutine and file descriptor leaks. A leak is reported when the baseline count has at least
// tripled and has also risen by a minimum amount.
import type { Context } from '@/lib/analysis/context';
import type { Metric } from '@/lib/analysis/series/catalogue';
import type { Growth } from '@/lib/analysis/series/trend';
import type { Controller } from '@/lib/model/controller-objects';
import { dataOf } from '@/lib/model/mentions';
import type { RichEvidence } from '@/lib/model/rich-finding';
import { formatNumber } from '@/lib/text/quantity';
import { say } from '@/lib/text/spans';
import { DAY, formatAge, HOUR } from '@/lib/text/time';
import { ownWords, type Words } from '@/lib/text/words';
import { findMetricGrowths, leaderMetricsOf, type LeaderMetrics } from './leader-metrics';

export type Leak = {
  vitals: LeaderMetrics;
  growth: Growth;
  /** The baseline before the leak, which may be extrapolated. */
  base: number;
};

const MOST_OF_A_DAY = 20 * HOUR;

function estimateBaseline(
  { from, to, first, last, rate, isFromStart }: Growth,
  since: number | null,
  minRise: number,
): number {
  const unobservedTime = isFromStart && since !== null ? from - since : 0;
  // If metrics are kept only briefly, the leak may have started before the first sample. Extrapolate
  // backwards only if the observed rise is large enough by itself, and has lasted too long to be a daily
  // cycle.
  const canExtrapolate =
    unobservedTime > HOUR && last - first >= minRise && to - from >= MOST_OF_A_DAY;
  return canExtrapolate ? Math.max(first - rate * unobservedTime, 0) : first;
}

export function findLeak(
  context: Context,
  controller: Controller,
  metric: Metric,
  minRise: number,
): Leak | null {
  const vitals = leaderMetricsOf(context, controller);
  if (!vitals) return null;
  const leaks = findMetricGrowths(vitals, metric).map((growth) => ({
    vitals,
    growth,
    base: estimateBaseline(growth, vitals.since, minRise),
  }));
  return (
    leaks.find(({ growth, base }) => growth.last >= 3 * base && growth.last - base >= minRise) ??
    null
  );
}

/** Formats a rate such as `70 an hour`. A rate below `slow` per hour is given per day instead. */
export function describeRate(
  rate: number,
  format: (amount: number) => string,
  slow: number,
): Words {
  return ownWords(
    rate * HOUR >= slow ? `${format(rate * HOUR)} an hour` : `${format(rate * DAY)} a day`,
  );
}

/** Formats a rise such as `from 90 to 1,500 in 20h`. */
export function describeRise(
  { from, to, first, last }: Growth,
  format: (amount: number) => string,
): Words {
  return ownWords(
    `from ${format(first)} to ${format(last)} in ${formatAge(Math.round((to - from) / HOUR) * HOUR)}`,
  );
}

export function leakEvidence(
  controller: Controller,
  { vitals, growth, base }: Leak,
): RichEvidence[] {
  const evidence: RichEvidence[] = [
    { label: 'Baseline', value: say`Rose ${describeRise(growth, formatNumber)}` },
    { label: 'Rate', value: describeRate(growth.rate, formatNumber, 1) },
    { label: 'Pod', value: dataOf(controller, vitals.pod) },
  ];
  if (base !== growth.first) {
    evidence.push({
      label: 'Caveat',
      value: say`The metrics do not go back to when the process started. Tagtrail assumes that the count grew at the same rate before the metrics begin.`,
    });
  }
  return evidence;
}
