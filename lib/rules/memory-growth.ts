import { describeRate, describeRise } from '@/lib/analysis/health/count-leak';
import { knownFaultEvidence, upgradeAdvice } from '@/lib/analysis/health/known-faults';
import {
  MEMORY_MEASURES,
  findMemoryTrend,
  type MemoryTrend,
} from '@/lib/analysis/health/memory-trend';
import type { Controller } from '@/lib/model/controller-objects';
import type { Severity } from '@/lib/model/finding';
import { controllerName, dataOf } from '@/lib/model/mentions';
import type { RichEvidence } from '@/lib/model/rich-finding';
import { formatBytes, MIB } from '@/lib/text/quantity';
import { say, type Text } from '@/lib/text/spans';
import { DAY, formatRoughly } from '@/lib/text/time';
import { ownWords } from '@/lib/text/words';
import { CONTROLLER_DEGRADED } from './common/root-causes';
import { describeLoopingReleases } from './helm-release-stuck';
import type { Rule } from './rule';

function severityOf(timeLeft: number | null): Severity {
  if (timeLeft === null || timeLeft > 7 * DAY) return 'info';
  return timeLeft > DAY ? 'warning' : 'critical';
}

function describeTimeToLimit({ limit, timeLeft }: MemoryTrend): Text {
  if (limit === null || timeLeft === null)
    return say`It has no memory limit, so only its node bounds it.`;
  return say`Its ${formatBytes(limit)} limit is ${formatRoughly(timeLeft)} away.`;
}

function buildEvidence(
  controller: Controller,
  { pod, measure, growth, heapRise }: MemoryTrend,
): RichEvidence[] {
  const heap: RichEvidence =
    heapRise === null
      ? { label: 'Doubt', value: say`There is no heap series to confirm it, so it may be cache.` }
      : { label: 'Heap', value: say`Its floor rose by ${formatBytes(heapRise)} meanwhile` };
  return [
    {
      label: MEMORY_MEASURES[measure],
      value: say`Its floor rose ${describeRise(growth, formatBytes)}`,
    },
    ...(measure === 'heap' ? [] : [heap]),
    { label: 'Pod', value: dataOf(controller, pod) },
  ];
}

function describeFix({ controller }: Controller, severity: Severity, hasSources: boolean): string {
  const steps = [
    hasSources && 'Fix or suspend the releases that keep failing.',
    controller === 'image-automation-controller' &&
      "Lengthen the automations' intervals: growth follows the number of runs, and new tags are not delayed.",
    severity === 'info'
      ? 'Nothing is urgent: any restart starts it afresh.'
      : 'Raise the memory limit, or restart it at a quiet moment before it is killed at a bad one.',
  ];
  return steps.filter(Boolean).join(' ');
}

export const memoryGrowth: Rule<never> = {
  code: 'memory-growth',
  causes: [],
  needs: ['Deployment', 'metrics'],
  evaluatesManifests: false,
  label: 'Failing',
  blocksApps: true,
  incident: CONTROLLER_DEGRADED,
  checks: {
    Deployment(context, controller) {
      const trend = findMemoryTrend(context, controller);
      if (!trend) return null;
      const severity = severityOf(trend.timeLeft);
      const sources = describeLoopingReleases(context, controller);
      return {
        cause: null,
        severity,
        title: severity === 'info' ? 'Memory is growing' : 'Memory is heading for its limit',
        summary: say`${controllerName(controller)} grows by ${describeRate(trend.growth.rate, formatBytes, 2 * MIB)}. ${describeTimeToLimit(trend)}`,
        since: trend.growth.from,
        evidence: [
          ...buildEvidence(controller, trend),
          ...sources,
          ...knownFaultEvidence(controller, 'memory'),
        ],
        fix: {
          text: ownWords(
            upgradeAdvice(controller, 'memory') +
              describeFix(controller, severity, sources.length > 0),
          ),
        },
      };
    },
  },
};
