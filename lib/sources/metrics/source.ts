import type { Metric } from '@/lib/analysis/series/catalogue';
import type { Series, Window } from '@/lib/analysis/series/series';
import type { Snapshot } from '@/lib/model/snapshot';

/** `hasFailed` is set when a query failed, but not when it only returned a warning. */
export type MetricsReadResult = { series: Series[]; problems: string[]; hasFailed?: boolean };

/** A source of controller metrics: Prometheus, direct scraping of the controllers, or the demo. */
export interface MetricsSource {
  /** The name of the source, as shown on the Status page. */
  readonly description: string;
  /** Whether the source has past values. It is false for direct scraping, which gives only current values. */
  readonly keepsHistory: boolean;
  /** Never rejects: failures are returned in `problems`. */
  read(
    snapshot: Snapshot,
    metrics: readonly Metric[],
    window: Window,
    signal?: AbortSignal,
  ): Promise<MetricsReadResult>;
}
