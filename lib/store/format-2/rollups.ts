// Adds the report's tables, and fills them from the existing history and incidents.
import type { Database } from 'better-sqlite3';

export function addRollups(database: Database): void {
  database.exec(`
    CREATE TABLE releases (
      at INTEGER NOT NULL,
      cluster TEXT NOT NULL,
      namespace TEXT NOT NULL,
      name TEXT NOT NULL,
      tag TEXT NOT NULL,
      placements TEXT NOT NULL,
      took TEXT NOT NULL,
      PRIMARY KEY (at, cluster, namespace, name, tag)
    ) STRICT, WITHOUT ROWID;

    CREATE TABLE incident_facts (
      id TEXT PRIMARY KEY,
      opened_at INTEGER NOT NULL,
      facts TEXT NOT NULL
    ) STRICT;
    CREATE INDEX incident_facts_by_time ON incident_facts (opened_at);

    ALTER TABLE outbox ADD COLUMN channel TEXT NOT NULL DEFAULT '';

    INSERT OR IGNORE INTO releases
      SELECT at, cluster, namespace, name, coalesce(detail ->> 'tag', ''), '[]', coalesce(detail -> 'took', '{}')
      FROM entries JOIN objects ON objects.id = object
      WHERE kind = 'ImagePolicy' AND type = 'deploy' AND json_valid(detail) AND detail ->> 'outcome' NOT LIKE 'overtaken%';

    INSERT INTO incident_facts
      SELECT id, opened_at, json_object(
        'id', id, 'cluster', cluster, 'startedAt', document -> 'startedAt', 'openedAt', opened_at, 'resolvedAt', resolved_at,
        'causes', json((SELECT json_group_array(json_object(
          'code', value ->> '$.finding.code', 'cause', value ->> '$.finding.cause', 'title', value ->> '$.finding.title',
          'owner', NULL, 'environment', NULL, 'from', json_array(coalesce(value ->> '$.finding.object.namespace', '*'))
        )) FROM json_each(document, '$.members'))))
      FROM incidents WHERE json_valid(document);
    -- History was kept for 30 days by default, and for longer if a release is older than that.
    CREATE TABLE rollups_kept_from AS
      SELECT min(max(watched_until) - 30 * 86400000, coalesce((SELECT min(at) FROM releases), max(watched_until))) AS figures,
        max(watched_until) AS placements
      FROM coverage;
  `);
}
