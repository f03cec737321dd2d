import type { Metric } from '@/lib/analysis/series/catalogue';
import {
  rollUp,
  TIERS,
  type Point,
  type Series,
  type SeriesKey,
  type Window,
} from '@/lib/analysis/series/series';
import type { Ref } from '@/lib/model/identity';
import type { Prepare, Steps } from './statements';

/**
 * Stores metric series at several resolutions (steps). A point is saved at its own step and at every coarser
 * step, and each step has its own retention.
 */
export class SeriesStore {
  constructor(private readonly sql: Prepare) {}

  /** Adding a point twice changes nothing, so polls may overlap. */
  add(cluster: string, step: number, { points, ...key }: Series): void {
    const id = this.ensure({ cluster, ...key });
    const upsert = this.sql(
      `INSERT INTO points VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET low = min(low, excluded.low), high = max(high, excluded.high)
        WHERE excluded.low < low OR excluded.high > high`,
    );
    for (const tier of TIERS.filter((each) => each.step >= step)) {
      for (const { at, low, high } of rollUp(points, tier.step))
        upsert.run(id, tier.step, at, low, high);
    }
  }

  /**
   * Reads the series of a controller or an automation. Series with no points in the time window are left out.
   */
  read(
    cluster: string,
    { namespace, name }: Ref,
    metrics: readonly Metric[],
    { from, to, step }: Window,
  ): Series[] {
    const keys = this.sql<SeriesKey & { id: number }>(
      'SELECT id, metric, namespace, owner, pod, queue FROM series WHERE cluster = ? AND namespace = ? AND owner = ?',
    ).all(cluster, namespace, name);
    const select = this.sql<Point>(
      'SELECT at, low, high FROM points WHERE series = ? AND step = ? AND at BETWEEN ? AND ? ORDER BY at',
    );
    return keys
      .filter(({ metric }) => metrics.includes(metric))
      .map(({ id, ...key }) => ({ ...key, points: select.all(id, step, from, to) }))
      .filter(({ points }) => points.length > 0);
  }

  /**
   * The finer steps have a fixed retention, even if `retention` is shorter, because leak detection needs
   * them.
   */
  *prune(now: number, retention: number): Steps {
    const old = this.sql('DELETE FROM points WHERE series = ? AND step = ? AND at < ?');
    for (const { id } of this.sql<{ id: number }>('SELECT id FROM series').all()) {
      for (const { step, keptFor } of TIERS)
        old.run(id, step, now - (Number.isFinite(keptFor) ? keptFor : retention));
      this.sql(
        'DELETE FROM series WHERE id = ? AND NOT EXISTS (SELECT 1 FROM points WHERE series = series.id)',
      ).run(id);
      yield;
    }
  }

  private ensure(key: SeriesKey & { cluster: string }): number {
    const found = this.sql<{ id: number }>(
      `SELECT id FROM series WHERE cluster = :cluster AND namespace = :namespace AND owner = :owner
        AND metric = :metric AND pod = :pod AND queue = :queue`,
    ).get(key);
    const insert =
      'INSERT INTO series VALUES (NULL, :cluster, :namespace, :owner, :metric, :pod, :queue)';
    return found?.id ?? Number(this.sql(insert).run(key).lastInsertRowid);
  }
}
