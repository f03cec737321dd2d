import type { Prepare } from './statements';

/** Times are on this machine's clock. */
export type Letter = {
  id: number;
  at: number;
  text: string;
  attempts: number;
  dueAt: number;
  error: string | null;
};

export type OutboxState = {
  waiting: number;
  dropped: number;
  sentAt: number | null;
  error: string | null;
};

/** Chat messages, from when they are written until they are delivered or given up on. */
export class OutboxStore {
  constructor(private readonly sql: Prepare) {}

  add(text: string, at: number): void {
    this.sql(
      `INSERT INTO outbox (at, text, attempts, due_at, state) VALUES (?, ?, 0, ?, 'waiting')`,
    ).run(at, text, at);
  }

  /** The oldest, so that a resolution never overtakes its opening. */
  next(): Letter | null {
    return (
      this.sql<Letter>(
        `SELECT id, at, text, attempts, due_at AS dueAt, error FROM outbox WHERE state = 'waiting' ORDER BY id LIMIT 1`,
      ).get() ?? null
    );
  }

  /** `at` is when to try again, or else when it ended. */
  update(
    id: number,
    state: 'waiting' | 'sent' | 'dropped',
    at: number,
    error: string | null,
  ): void {
    this.sql(
      'UPDATE outbox SET state = ?, attempts = attempts + 1, due_at = ?, error = ? WHERE id = ?',
    ).run(state, Math.round(at), error, id);
  }

  state(): OutboxState {
    const state = this.sql<OutboxState>(
      `SELECT count(*) FILTER (WHERE state = 'waiting') AS waiting, count(*) FILTER (WHERE state = 'dropped') AS dropped,
       max(due_at) FILTER (WHERE state = 'sent') AS sentAt,
       (SELECT error FROM outbox WHERE attempts > 0 ORDER BY id DESC LIMIT 1) AS error FROM outbox`,
    ).get();
    return state ?? { waiting: 0, dropped: 0, sentAt: null, error: null };
  }

  prune(before: number): void {
    this.sql('DELETE FROM outbox WHERE at < ?').run(before);
  }
}
