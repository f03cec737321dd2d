// Migrates incidents to format 3, which stores a state for each finding, so that each tenant's part can open
// and resolve separately.
import type { Database } from 'better-sqlite3';
import type {
  IncidentAudience,
  LogEntry,
  Member,
  Notification,
  Period,
} from '@/lib/store/incident';

type OldEntry = Pick<LogEntry, 'at' | 'text' | 'namespaces'> & {
  type: 'opened' | 'resolved' | 'reopened' | 'acknowledged' | 'note';
  actor: string | null;
};

type OldIncident = {
  cluster: string;
  startedAt: number;
  openedAt: number;
  resolvedAt: number | null;
  acknowledged?: unknown;
  told: Notification | null;
  /** Format 1 had only the default webhook. */
  toldOthers?: Record<string, Notification | null>;
  members: (Omit<Member, 'shares' | 'startedAt' | 'periods' | 'requiredInputs'> & {
    sight: string[];
    shares?: IncidentAudience[];
  })[];
  log: OldEntry[];
};

const TABLES = `
  CREATE TABLE incident_parts (
    incident TEXT NOT NULL,
    namespace TEXT,
    owner TEXT,
    environment TEXT,
    read_from TEXT NOT NULL,
    opened_at INTEGER NOT NULL,
    open_rank INTEGER
  ) STRICT;
  CREATE INDEX incident_parts_by_incident ON incident_parts (incident);
  CREATE TRIGGER incident_removed AFTER DELETE ON incidents BEGIN
    DELETE FROM incident_parts WHERE incident = old.id;
  END;
  DROP INDEX incidents_in_order;
  CREATE INDEX incidents_by_cluster ON incidents (cluster, resolved_at, id);

  CREATE TABLE share_parts (
    share INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (share, namespace)
  ) STRICT;
  CREATE TRIGGER share_removed AFTER DELETE ON shares BEGIN
    DELETE FROM share_parts WHERE share = old.id;
  END;`;

const FILL_PARTS = `
  INSERT INTO incident_parts SELECT DISTINCT
    incidents.id,
    member.value ->> '$.finding.object.namespace',
    iif(share.value IS NULL, member.value ->> '$.finding.owner', share.value ->> 'owner'),
    share.value ->> 'environment',
    coalesce(share.value -> 'from', '[]'),
    opened_at,
    iif(resolved_at IS NULL, CASE member.value ->> '$.finding.severity' WHEN 'critical' THEN 0 WHEN 'warning' THEN 1 ELSE 2 END, NULL)
  FROM incidents, json_each(document, '$.members') AS member LEFT JOIN json_each(member.value, '$.shares') AS share
  WHERE json_valid(document)`;

/** The earlier formats logged only when the whole incident opened and ended, so every finding gets those times. */
function convertPeriods({ openedAt, resolvedAt, log }: OldIncident): Period[] {
  let last: Period = { openedAt, end: null };
  const periods = [last];
  for (const { type, at, actor } of log) {
    if (type === 'resolved') last.end = { at, outcome: actor === null ? 'recovered' : 'closed' };
    if (type === 'reopened') periods.push((last = { openedAt: at, end: null }));
  }
  if (resolvedAt !== null) last.end ??= { at: resolvedAt, outcome: 'recovered' };
  return periods;
}

/**
 * Converts an incident's log without showing any entry to more people than before. `findAuditedIn` returns
 * the namespace whose audit log already shows the action.
 */
function convertLog(
  { log, members }: OldIncident,
  findAuditedIn: (entry: OldEntry) => string | undefined,
): LogEntry[] {
  const all = [...new Set(members.map(({ finding }) => finding.object.namespace))];
  return log.flatMap((entry): LogEntry[] => {
    const { at, type, actor, text, namespaces } = entry;
    if (actor === null || type === 'opened' || type === 'reopened') return [];
    if (type === 'note') return [{ at, type, actor, text, restrictedTo: namespaces }];
    // Another tenant's finding may have joined the incident after this action, and that tenant must not learn
    // who acted. The entry is therefore shown only to people who can see the namespace whose audit log has the
    // action. Without an audit record, a reader must be able to see all of the incident's namespaces.
    const audited = findAuditedIn(entry);
    const restrictedTo = audited ? [audited] : all;
    return [{ at, type: type === 'resolved' ? 'closed' : type, actor, text, restrictedTo }];
  });
}

export function migrateIncidents(database: Database): void {
  database.exec(TABLES);
  const read = database.prepare<[string], string>('SELECT document FROM incidents WHERE id = ?');
  const write = database.prepare('UPDATE incidents SET document = ? WHERE id = ?');
  const audited = database.prepare<[string, number, string | null], string>(
    `SELECT namespace FROM audit WHERE cluster = ? AND at = ? AND actor = ? AND action IN ('acknowledge', 'close')`,
  );
  const ids = database.prepare<[], string>('SELECT id FROM incidents WHERE json_valid(document)');
  for (const id of ids.pluck().all()) {
    const old = JSON.parse(read.pluck().get(id) ?? '') as OldIncident;
    const { told, toldOthers, ...rest } = old;
    delete rest.acknowledged;
    const periods = convertPeriods(old);
    const converted = {
      ...rest,
      notified: Object.fromEntries(
        Object.entries({ ...toldOthers, '': told }).filter(([, notification]) => notification),
      ),
      members: old.members.map(({ sight, ...member }) => ({
        ...member,
        requiredInputs: sight,
        shares: member.shares ?? [],
        startedAt: old.startedAt,
        periods,
      })),
      log: convertLog(old, ({ at, actor }) =>
        audited.pluck().get(old.cluster, Math.round(at), actor),
      ),
    };
    write.run(JSON.stringify(converted), id);
  }
  database.exec(FILL_PARTS);
}
