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
  `
  CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    cluster TEXT NOT NULL,
    namespace TEXT NOT NULL,
    owner TEXT NOT NULL,
    metric TEXT NOT NULL,
    pod TEXT NOT NULL,
    queue TEXT NOT NULL,
    UNIQUE (cluster, namespace, owner, metric, pod, queue)
  ) STRICT;

  CREATE TABLE points (
    series INTEGER NOT NULL REFERENCES series (id),
    step INTEGER NOT NULL,
    at INTEGER NOT NULL,
    low REAL NOT NULL,
    high REAL NOT NULL,
    PRIMARY KEY (series, step, at)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE captures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    cluster TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    pod TEXT NOT NULL,
    actor TEXT NOT NULL,
    occasion TEXT NOT NULL,
    summary TEXT NOT NULL,
    content TEXT NOT NULL,
    dump BLOB
  ) STRICT;
  CREATE INDEX captures_by_controller ON captures (cluster, namespace, name);

  ALTER TABLE audit ADD COLUMN capture INTEGER;
  CREATE INDEX audit_by_action ON audit (cluster, action, at);
  `,
  `
  CREATE TABLE deliveries (
    cluster TEXT NOT NULL,
    object TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (cluster, object)
  ) STRICT, WITHOUT ROWID;

  UPDATE objects SET track = json_set(track, '$.scanBeganAt', NULL, '$.scanTimes', json('[]')) WHERE track IS NOT NULL;
  `,
  `
  CREATE TABLE incidents (
    id TEXT PRIMARY KEY,
    cluster TEXT NOT NULL,
    opened_at INTEGER NOT NULL,
    resolved_at INTEGER,
    namespaces TEXT NOT NULL,
    document TEXT NOT NULL
  ) STRICT;

  CREATE TABLE mutes (
    cluster TEXT NOT NULL,
    finding TEXT NOT NULL,
    until INTEGER NOT NULL,
    reason TEXT NOT NULL,
    actor TEXT NOT NULL,
    PRIMARY KEY (cluster, finding)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE shares (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    cluster TEXT NOT NULL,
    namespaces TEXT NOT NULL,
    is_public INTEGER NOT NULL,
    about TEXT NOT NULL,
    title TEXT NOT NULL,
    live_path TEXT NOT NULL,
    document TEXT NOT NULL
  ) STRICT;

  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    text TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    state TEXT NOT NULL,
    error TEXT
  ) STRICT;

  CREATE INDEX audit_by_time ON audit (cluster, at);
  `,
];
