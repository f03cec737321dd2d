import type { Database, Statement } from 'better-sqlite3';

export type Prepare = <Row = unknown>(sql: string) => Statement<unknown[], Row>;

/** Compiles each statement once, so queries can stand where they are used. */
export function statementsOf(database: Database): Prepare {
  const compiled = new Map<string, Statement>();
  return <Row>(sql: string) => {
    const statement = compiled.get(sql) ?? database.prepare(sql);
    compiled.set(sql, statement);
    return statement as Statement<unknown[], Row>;
  };
}

export type Paging = { limit: number; offset: number };
export type Paged<Item> = { items: Item[]; total: number };
