import type { Context } from '@/lib/analysis/context';
import { findOutages } from '@/lib/analysis/outages';
import { leaderOf, podsOf } from '@/lib/model/pods';
import { all } from '@/lib/model/snapshot';
import { latest } from '@/lib/text/time';
import { listOf } from '@/lib/text/words';
import { MAX_SAMPLE_AGE, hasOwnMetrics, leaderMetricsOf } from './leader-metrics';

/** Lists the problems with metrics that prevent Tagtrail from evaluating the controllers' health. */
export function findMetricsProblems(context: Context): readonly string[] {
  const { snapshot, metrics } = context;
  if (!metrics || metrics.problems.length > 0) return metrics?.problems ?? [];
  const controllers = all(snapshot, 'Deployment');
  if (controllers.length === 0) {
    const hasObjects =
      snapshot.objects.ImageUpdateAutomation.size + snapshot.objects.ImageRepository.size > 0;
    return hasObjects
      ? [
          "Tagtrail cannot find the Deployment of any Flux controller, so it cannot read the controllers' metrics.",
        ]
      : [];
  }
  const unmeasured = controllers.filter((controller) => {
    const vitals = leaderMetricsOf(context, controller);
    const isDown =
      controller.availableReplicas === 0 ||
      findOutages(context).some((each) => each.controller === controller);
    // A new pod has no metrics until it has been elected leader and then scraped, so allow time for that.
    const leader = leaderOf(snapshot, controller);
    const starts = leader
      ? [leader.since]
      : podsOf(snapshot, controller).map(({ running }) => running?.since);
    const isNew =
      snapshot.now - (latest([vitals?.since, ...starts]) ?? 0) < MAX_SAMPLE_AGE ||
      leader?.pod?.deleting === true;
    return !(vitals && hasOwnMetrics(vitals)) && !isDown && !isNew;
  });
  if (unmeasured.length === 0) return [];
  return [
    `There are no current metrics from the leader pod of ${listOf(unmeasured.map(({ name }) => name))}. Check that Tagtrail has permission to read that pod. If you use Prometheus, check that it scrapes the pod, that the series have a pod label, and that they match --prometheus-selector if it is set.`,
  ];
}
