import type { Context } from '@/lib/analysis/context';
import { findOutages } from '@/lib/analysis/outages';
import { leaderOf, podsOf } from '@/lib/model/pods';
import { all } from '@/lib/model/snapshot';
import { latest } from '@/lib/text/time';
import { listOf } from '@/lib/text/words';
import { MAX_SAMPLE_AGE, hasOwnMetrics, leaderMetricsOf } from './leader-metrics';

/** What keeps the controllers' health from being judged. */
export function findMetricsProblems(context: Context): readonly string[] {
  const { snapshot, metrics } = context;
  if (!metrics || metrics.problems.length > 0) return metrics?.problems ?? [];
  const controllers = all(snapshot, 'Deployment');
  if (controllers.length === 0) {
    const hasObjects =
      snapshot.objects.ImageUpdateAutomation.size + snapshot.objects.ImageRepository.size > 0;
    return hasObjects ? ["No controller's Deployment is in sight, so no metrics are read."] : [];
  }
  const unmeasured = controllers.filter((controller) => {
    const vitals = leaderMetricsOf(context, controller);
    const isDown =
      controller.availableReplicas === 0 ||
      findOutages(context).some((each) => each.controller === controller);
    // A new pod has yet to be elected, and then to be scraped.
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
    `There are no current metrics from the leading pod of ${listOf(unmeasured.map(({ name }) => name))}. Tagtrail has to see that pod, and Prometheus, if it is used, has to scrape it with a pod label that any selector admits.`,
  ];
}
