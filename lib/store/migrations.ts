/** Migration n takes a file from version n - 1 to n. A released one is never edited. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE objects (
    id INTEGER PRIMARY KEY,
    cluster TEXT NOT NULL,
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    track TEXT,
    UNIQUE (cluster, kind, namespace, name)
  ) STRICT;

  CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    object INTEGER NOT NULL REFERENCES objects (id),
    key TEXT NOT NULL,
    type TEXT NOT NULL,
    at INTEGER NOT NULL,
    until INTEGER NOT NULL,
    count INTEGER NOT NULL,
    summary TEXT NOT NULL,
    detail TEXT NOT NULL,
    UNIQUE (object, key)
  ) STRICT;
  CREATE INDEX entries_by_time ON entries (object, until);

  CREATE TABLE coverage (
    cluster TEXT NOT NULL,
    namespace TEXT NOT NULL,
    watched_from INTEGER NOT NULL,
    watched_until INTEGER NOT NULL,
    PRIMARY KEY (cluster, namespace)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    cluster TEXT NOT NULL,
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    reason TEXT,
    outcome TEXT NOT NULL,
    detail TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    following TEXT
  ) STRICT;
  CREATE INDEX audit_following ON audit (cluster) WHERE following IS NOT NULL;
  `,
];
