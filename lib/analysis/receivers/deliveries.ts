// Finds evidence that webhooks arrive. Flux records no Event or status for a delivery. It only sets an
// annotation on the Receiver's targets and increments a request counter in the metrics.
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

/**
 * How many webhooks were answered with one HTTP status, summed over all of a controller's Receivers. `total`
 * counts since the controller started, and `recent` counts the last hour.
 */
export type WebhookResponses = { status: string; total: number; recent: number };

export const countWebhookResponses = cachedPair(
  (context: Context, controller: Controller): WebhookResponses[] => {
    const vitals = leaderMetricsOf(context, controller);
    if (!vitals) return [];
    const scrapedFrom = recentPointsOf(vitals, 'goroutines')[0]?.at ?? Infinity;
    return vitals.recent
      .filter(({ metric }) => metric === 'deliveries')
      .map(({ queue: status, points }) => {
        // Prometheus first exports a counter after its first request. Summing only the differences between
        // samples would miss that request, so the first sample is added too.
        const first = points[0] && points[0].at > scrapedFrom ? points[0].high : 0;
        const recent = first + sumBy(increasesOf(points), ({ amount }) => amount);
        return { status, total: points.at(-1)?.high ?? 0, recent };
      });
  },
  isEquivalent,
);
