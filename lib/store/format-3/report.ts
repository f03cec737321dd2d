// Migrates the report's tables to format 3, which stores repeated apps and incident causes only once, and
// packs release timings into blocks.
import type { Database } from 'better-sqlite3';
import { CorruptionGuard } from '@/lib/store/guard';
import { dayNumberOf, ReleaseBlocks } from '@/lib/store/release-blocks';
import { createStatementCache } from '@/lib/store/statements';
import { DAY } from '@/lib/text/time';

const TABLES = `
  ALTER TABLE releases RENAME TO old_releases;
  ALTER TABLE incident_facts RENAME TO old_incident_facts;

  CREATE TABLE release_subjects (
    id INTEGER PRIMARY KEY,
    cluster TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    placements TEXT NOT NULL,
    last_day INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX release_subjects_by_app ON release_subjects (cluster, namespace, name);

  CREATE TABLE releases (
    at INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    tag TEXT NOT NULL,
    took TEXT NOT NULL,
    PRIMARY KEY (at, subject, tag)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE release_blocks (
    id INTEGER PRIMARY KEY,
    day INTEGER NOT NULL,
    records TEXT NOT NULL
  ) STRICT;
  CREATE INDEX release_blocks_by_day ON release_blocks (day);

  CREATE TABLE incident_causes (
    id INTEGER PRIMARY KEY,
    cluster TEXT NOT NULL,
    document TEXT NOT NULL
  ) STRICT;
  CREATE INDEX incident_causes_by_document ON incident_causes (cluster, document);

  CREATE TABLE incident_facts (
    opened_at INTEGER NOT NULL,
    id TEXT NOT NULL UNIQUE,
    started_at INTEGER NOT NULL,
    resolved_at INTEGER,
    last_opened_at INTEGER NOT NULL,
    parts TEXT NOT NULL,
    PRIMARY KEY (opened_at, id)
  ) STRICT, WITHOUT ROWID;
`;

const LOOKUP_VERSION = [
  'CREATE TABLE rollup_lookups (version INTEGER NOT NULL) STRICT',
  'INSERT INTO rollup_lookups VALUES (0)',
  ...['release_subjects', 'incident_causes'].flatMap((table) =>
    Object.entries({ deleted: 'DELETE', moved: 'UPDATE OF cluster' }).map(
      ([name, event]) => `CREATE TRIGGER ${table}_${name} AFTER ${event} ON ${table}
        BEGIN UPDATE rollup_lookups SET version = version + 1; END`,
    ),
  ),
].join(';');

/** The audit log is never pruned, so every common query on it needs an index. */
const AUDIT_INDEXES = `
  DROP INDEX audit_by_place;
  CREATE INDEX audit_by_object ON audit (cluster, namespace, kind, name, at);
  CREATE INDEX audit_pending ON audit (id) WHERE outcome = 'pending';
`;

const SAME_SUBJECT = `(subject.cluster, subject.namespace, subject.name, subject.placements)
  = (old.cluster, old.namespace, old.name, old.placements)`;

const MOVE_RELEASES = [
  `INSERT INTO release_subjects (cluster, namespace, name, placements, last_day)
    SELECT DISTINCT cluster, namespace, name, placements, :day FROM old_releases AS old
    WHERE at < :end AND NOT EXISTS (SELECT 1 FROM release_subjects AS subject WHERE ${SAME_SUBJECT})`,
  `INSERT INTO releases SELECT at, subject.id, tag, iif(took = 'null', '{}', took)
    FROM old_releases AS old CROSS JOIN release_subjects AS subject ON ${SAME_SUBJECT} WHERE at < :end`,
  `UPDATE release_subjects SET last_day = :day
    WHERE id IN (SELECT subject FROM releases WHERE at >= :start AND at < :end)`,
  'DELETE FROM old_releases WHERE at < :end',
];

const SAME_CAUSE = `known.document = cause.value AND known.cluster = facts ->> 'cluster'`;

const MOVE_INCIDENTS = [
  `INSERT INTO incident_causes (cluster, document)
    SELECT DISTINCT facts ->> 'cluster', cause.value FROM old_incident_facts, json_each(facts, '$.causes') AS cause
    WHERE opened_at < :end AND NOT EXISTS (SELECT 1 FROM incident_causes AS known WHERE ${SAME_CAUSE})`,
  `INSERT INTO incident_facts
    SELECT opened_at, id, round(coalesce(facts ->> 'startedAt', opened_at)), round(facts ->> 'resolvedAt'), opened_at, (
      SELECT json_group_array(known.id ORDER BY cause.key)
      FROM json_each(facts, '$.causes') AS cause CROSS JOIN incident_causes AS known ON ${SAME_CAUSE}
    ) FROM old_incident_facts WHERE opened_at < :end`,
  'DELETE FROM old_incident_facts WHERE opened_at < :end',
];

/**
 * Moves rows one day at a time, which limits memory use and lets the new tables reuse the space that the old
 * tables free.
 */
function moveByDay(
  database: Database,
  findOldest: string,
  statements: string[],
  afterDay?: (day: number) => void,
): void {
  const oldest = database.prepare<[], number | null>(findOldest).pluck();
  const steps = statements.map((statement) => database.prepare(statement));
  for (let at = oldest.get(); typeof at === 'number'; at = oldest.get()) {
    const day = dayNumberOf(at);
    for (const step of steps) step.run({ day, start: day * DAY, end: (day + 1) * DAY });
    afterDay?.(day);
  }
}

export function migrateReport(database: Database): void {
  for (const statements of [TABLES, LOOKUP_VERSION, AUDIT_INDEXES]) database.exec(statements);
  const blocks = new ReleaseBlocks(createStatementCache(database, new CorruptionGuard()));
  moveByDay(database, 'SELECT min(at) FROM old_releases', MOVE_RELEASES, (day) =>
    blocks.repack(day),
  );
  moveByDay(database, 'SELECT min(opened_at) FROM old_incident_facts', MOVE_INCIDENTS);
  database.exec('DROP TABLE old_releases; DROP TABLE old_incident_facts');
}
