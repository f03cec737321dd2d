import type { Goroutines } from '@/lib/analysis/goroutines/groups';
import type { LogLine } from '@/lib/sources/logs/log-line';
import type { Prepare, Steps } from './statements';

export type ControllerKey = { cluster: string; namespace: string; name: string };

/** `problems` explains why the dump or the log is missing. */
export type CaptureContent = { goroutines: Goroutines | null; log: LogLine[]; problems: string[] };

export type Capture = ControllerKey & {
  id: number;
  at: number;
  pod: string;
  actor: string;
  occasion: 'capture' | 'restart' | 'incident';
  summary: string;
};

const COLUMNS = 'id, at, cluster, namespace, name, pod, actor, occasion, summary';

/** Goroutine dumps and logs, kept as evidence. */
export class CaptureStore {
  constructor(private readonly sql: Prepare) {}

  /** `dump` is the raw goroutine dump, compressed with gzip. */
  add(capture: Omit<Capture, 'id'>, content: CaptureContent, dump: Buffer | null): number {
    const row = { ...capture, at: Math.round(capture.at), content: JSON.stringify(content), dump };
    const insert = this.sql(
      `INSERT INTO captures (at, cluster, namespace, name, pod, actor, occasion, summary, content, dump)
        VALUES (:at, :cluster, :namespace, :name, :pod, :actor, :occasion, :summary, :content, :dump)`,
    );
    return Number(insert.run(row).lastInsertRowid);
  }

  get(id: number): (Capture & CaptureContent) | null {
    const row = this.sql<Capture & { content: string }>(
      `SELECT ${COLUMNS}, content FROM captures WHERE id = ?`,
    ).get(id);
    if (!row) return null;
    const { content, ...capture } = row;
    return { ...capture, ...(JSON.parse(content) as CaptureContent) };
  }

  dumpOf(id: number): Buffer | null {
    return (
      this.sql<{ dump: Buffer | null }>('SELECT dump FROM captures WHERE id = ?').get(id)?.dump ??
      null
    );
  }

  newestOf({ cluster, namespace, name }: ControllerKey, limit: number): Capture[] {
    return this.sql<Capture>(
      `SELECT ${COLUMNS} FROM captures WHERE cluster = ? AND namespace = ? AND name = ? ORDER BY id DESC LIMIT ?`,
    ).all(cluster, namespace, name, limit);
  }

  /** Returns a controller's newest 100 captures in a time range. */
  between({ cluster, namespace, name }: ControllerKey, from: number, to: number): Capture[] {
    return this.sql<Capture>(
      `SELECT ${COLUMNS} FROM captures WHERE cluster = ? AND namespace = ? AND name = ? AND at BETWEEN ? AND ? ORDER BY id DESC LIMIT 100`,
    ).all(cluster, namespace, name, from, to);
  }

  *prune(before: number): Steps {
    const old = this.sql<{ id: number }>('SELECT id FROM captures WHERE at < ?').all(before);
    for (const { id } of old) {
      this.sql('DELETE FROM captures WHERE id = ?').run(id);
      this.sql('UPDATE audit SET capture = NULL WHERE capture = ?').run(id);
      yield;
    }
  }
}
