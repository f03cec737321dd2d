import type { Database, RunResult } from 'better-sqlite3';
import type { CorruptionGuard } from './guard';

type Statement<Row> = {
  get(...parameters: unknown[]): Row | undefined;
  all(...parameters: unknown[]): Row[];
  run(...parameters: unknown[]): RunResult;
};

/** Rows come faster as arrays, which counts where there are many. */
export type Prepare = <Row = unknown>(sql: string, shape?: 'arrays') => Statement<Row>;

/** Compiles each statement once, so queries can stand where they are used. */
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

/** Long work that may be paused wherever it yields. */
export type Steps = Generator<void, void, void>;

export type Paging = { limit: number; offset: number };
export type Paged<Item> = { items: Item[]; total: number };
