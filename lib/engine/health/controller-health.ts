import { hasOwnMetrics, leaderMetricsOf } from '@/lib/analysis/health/leader-metrics';
import { findOutages } from '@/lib/analysis/outages';
import { MIN_TREND_DURATION } from '@/lib/analysis/series/trend';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import type { Controller } from '@/lib/model/controller-objects';
import { findControllerForSubject } from '@/lib/model/controllers';
import type { Health } from '@/lib/model/health';
import type { RichFinding } from '@/lib/model/rich-finding';
import { isLive } from '@/lib/model/snapshot';
import { isUnchecked } from '@/lib/rules/evaluate';
import { traitsOf } from '@/lib/rules/registry';
import { formatAge } from '@/lib/text/time';
import { findingsOn, NOT_CHECKED } from './object-health';

/** `note` says what is wrong with the controller, or why that is not known. */
export type ControllerHealth = { health: Health; note: string };

/**
 * Returns the findings that a restart of this controller would fix. They are reported on the stalled objects,
 * but also affect the controller's health.
 */
function findHangFindings(
  { snapshot, findings }: EvaluatedCluster,
  controller: Controller,
): RichFinding[] {
  return findings.filter(
    (finding) =>
      traitsOf(finding).remedy === 'restart' &&
      findControllerForSubject(snapshot, finding.object) === controller,
  );
}

export function healthOfController(
  evaluated: EvaluatedCluster,
  controller: Controller,
): ControllerHealth {
  const { snapshot, metrics } = evaluated;
  const findings = [
    ...findingsOn(evaluated, controller),
    ...findHangFindings(evaluated, controller),
  ];
  const worst =
    findings.find(({ severity }) => severity === 'critical') ??
    findings.find(({ severity }) => severity === 'warning');
  if (findOutages(evaluated).some((outage) => outage.controller === controller)) {
    return {
      health: { level: worst ? 'critical' : 'warning', label: 'Down' },
      note: worst?.title ?? 'The controller is down, but no image updates depend on it',
    };
  }
  if (worst) {
    const health: Health =
      worst.severity === 'critical'
        ? { level: 'critical', label: 'Critical' }
        : { level: 'warning', label: 'Warning' };
    return { health, note: worst.title };
  }
  if (!isLive(snapshot, controller))
    return {
      health: { level: 'unknown', label: 'Unknown' },
      note: "Tagtrail cannot read the controller's Deployment",
    };
  if (isUnchecked(evaluated, controller))
    return {
      health: NOT_CHECKED,
      note: 'A check failed to run. See the Status page for the error',
    };
  if (controller.availableReplicas === 0)
    return { health: { level: 'pending', label: 'Starting' }, note: 'No pod is ready yet' };

  const vitals = leaderMetricsOf(evaluated, controller);
  if (!vitals || !hasOwnMetrics(vitals)) {
    return {
      health: { level: 'unknown', label: 'Running' },
      note: metrics
        ? 'No recent metrics are available for this controller'
        : 'Metrics are turned off',
    };
  }
  const measuredFrom = Math.max(
    vitals.since ?? 0,
    Math.min(snapshot.now, ...vitals.week.map(({ points }) => points[0]?.at ?? Infinity)),
  );
  const wait = measuredFrom + MIN_TREND_DURATION - snapshot.now;
  const note =
    findings[0]?.title ??
    (wait > 0
      ? `Leak detection needs another ${formatAge(wait)} of metrics`
      : 'No leaks, hangs or resource shortages found');
  return { health: { level: 'healthy', label: 'Healthy' }, note };
}
