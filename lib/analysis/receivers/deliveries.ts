// Evidence that webhooks arrive. A delivery leaves no Event or status, only an annotation on its targets and a request
// count in the metrics.
import { sumBy } from 'es-toolkit';
import type { Context } from '@/lib/analysis/context';
import { recentPointsOf, leaderMetricsOf } from '@/lib/analysis/health/leader-metrics';
import { increasesOf } from '@/lib/analysis/series/series';
import type { Controller } from '@/lib/model/controller-objects';
import { idOf, type FluxObject } from '@/lib/model/objects';
import { cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import { latest } from '@/lib/text/time';

export function lastDeliveryTo({ memory }: Context, object: FluxObject): number | null {
  return latest([
    memory?.deliveries.get(idOf(object)),
    object.request?.isFromReceiver ? object.request.at : null,
  ]);
}

/** Over all of a controller's Receivers: `total` since it started, `recent` in the last hour. */
export type WebhookResponses = { status: string; total: number; recent: number };

export const countWebhookResponses = cachedPair(
  (context: Context, controller: Controller): WebhookResponses[] => {
    const vitals = leaderMetricsOf(context, controller);
    if (!vitals) return [];
    const scrapedFrom = recentPointsOf(vitals, 'goroutines')[0]?.at ?? Infinity;
    return vitals.recent
      .filter(({ metric }) => metric === 'deliveries')
      .map(({ queue: status, points }) => {
        // A counter first appears with its first request, so differences between samples would miss that request.
        const first = points[0] && points[0].at > scrapedFrom ? points[0].high : 0;
        const recent = first + sumBy(increasesOf(points), ({ amount }) => amount);
        return { status, total: points.at(-1)?.high ?? 0, recent };
      });
  },
  isEquivalent,
);
