import type { Database, RunResult } from 'better-sqlite3';
import type { CorruptionGuard } from './guard';

type Statement<Row> = {
  get(...parameters: unknown[]): Row | undefined;
  all(...parameters: unknown[]): Row[];
  run(...parameters: unknown[]): RunResult;
};

/** Pass `arrays` to get rows as arrays instead of objects, which is faster for large results. */
export type Prepare = <Row = unknown>(sql: string, shape?: 'arrays') => Statement<Row>;

/**
 * Returns a function that compiles each SQL string once and caches it, so that queries can be written inline.
 */
export function createStatementCache(database: Database, guard: CorruptionGuard): Prepare {
  const compiled = new Map<string, Statement<unknown>>();
  const compile = (sql: string, shape?: 'arrays'): Statement<unknown> => {
    const statement = database.prepare<unknown[]>(sql);
    if (shape) statement.raw();
    const guarded: Statement<unknown> = {
      get: (...parameters) => guard.read(() => statement.get(...parameters)),
      all: (...parameters) => guard.read(() => statement.all(...parameters)) ?? [],
      run: (...parameters) => guard.write(() => statement.run(...parameters)),
    };
    compiled.set(sql, guarded);
    return guarded;
  };
  return <Row>(sql: string, shape?: 'arrays') =>
    (compiled.get(sql) ?? compile(sql, shape)) as Statement<Row>;
}

/** A long-running job that its caller can pause at each `yield`. */
export type Steps = Generator<void, void, void>;

export type Paging = { limit: number; offset: number };
export type Paged<Item> = { items: Item[]; total: number };
