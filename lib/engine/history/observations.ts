// Collects the history that tips and Receiver checks use: daily rates and webhook delivery times.
import type { DailyRate } from '@/lib/analysis/memory';
import type { EngineStore } from '@/lib/engine/engine-store';
import { idOf, type FluxObject } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { Signal } from '@/lib/model/tracking/reads';
import { TrackedMap } from '@/lib/model/tracking/tracked-map';
import { MINUTE } from '@/lib/text/time';
import { computeDailyRates } from './daily-rates';
import type { HistoryBuffer } from './history-buffer';

const RATES_REFRESH = 10 * MINUTE;

export class Observations {
  readonly deliveries = new TrackedMap<string, number>();
  readonly dailyRates = new Signal(new Map<string, DailyRate>());
  private ratesAt = 0;

  constructor(
    private readonly history: EngineStore['history'],
    private readonly buffer: HistoryBuffer,
    private readonly cluster: string,
  ) {
    for (const [id, at] of history.deliveries(cluster)) this.deliveries.set(id, at);
  }

  /** Remembers a Receiver's reconcile request, since the next request overwrites the annotation. */
  recordWebhookDelivery(object: FluxObject): void {
    const at = object.request?.isFromReceiver ? object.request.at : null;
    if (at === null || at <= (this.deliveries.get(idOf(object)) ?? 0)) return;
    this.deliveries.set(idOf(object), at);
    this.buffer.queue(() => this.history.saveDelivery(this.cluster, idOf(object), at));
  }

  refreshDailyRates(snapshot: Snapshot): void {
    if (Math.abs(snapshot.now - this.ratesAt) < RATES_REFRESH) return;
    this.ratesAt = snapshot.now;
    for (const [id, at] of this.deliveries)
      if (at < this.history.prunedBefore) this.deliveries.delete(id);
    this.dailyRates.set(computeDailyRates(this.history, snapshot));
  }
}
