import type { Database } from 'better-sqlite3';
import type { Finding, ObjectKey } from '@/lib/model/finding';
import type { Incident, Member } from '@/lib/store/incident';
import { mapReport, type SharedReport, type StoredReport } from '@/lib/store/shared-report';
import type { Text } from '@/lib/text/spans';
import { convertFinding } from './finding';
import { Mentions } from './mentions';

// Migrates format 1 to format 2. Format 1 stored plain sentences. Format 2 stores spans that record which
// objects a sentence mentions.

type OldIncident = Omit<Incident, 'controller' | 'members'> & {
  members: (Omit<Member, 'finding'> & { finding: Finding })[];
};
type OldReport = SharedReport & { narrow?: OldReport };

function rowsOf<Row>(database: Database, select: string): Row[] {
  return database.prepare<[], Row>(select).all();
}

function convertIncident(old: OldIncident, mentions: Mentions): Incident {
  const [, state, namespace = '', name] =
    /^(stopped|ailing) Deployment\/(.*)\/(.+)$/.exec(old.cause) ?? [];
  return {
    ...old,
    controller: name ? { namespace, name, isStopped: state === 'stopped' } : null,
    members: old.members.map((member) => ({
      ...member,
      finding: convertFinding(member.finding, mentions),
    })),
  };
}

function convertReport({ narrow, ...old }: OldReport, mentions: Mentions): StoredReport {
  const report = mapReport(
    old,
    (text) => mentions.inText(text, old.namespaces),
    (finding) => convertFinding(finding, mentions),
  );
  const headline =
    report.findings[old.findings.findIndex(({ summary }) => summary === old.summary)];
  // Format 1 never hid object names in text that a person typed, so that text is left unchanged.
  const isTyped = (text: string): boolean => /wrote a note$|asked to (suspend|mute) /.test(text);
  const activity = report.activity.map((each, index) => {
    const { text = '', detail = '' } = old.activity[index] ?? {};
    return isTyped(text) ? { ...each, detail } : each;
  });
  return {
    ...report,
    summary: headline?.summary ?? report.summary,
    activity,
    ...(narrow && { narrow: convertReport(narrow, mentions) }),
  };
}

function convertDocuments<Old>(
  database: Database,
  table: string,
  convert: (old: Old, cluster: string) => object,
): void {
  const read = database
    .prepare<[unknown], string>(`SELECT document FROM ${table} WHERE id = ?`)
    .pluck();
  const write = database.prepare(`UPDATE ${table} SET document = ? WHERE id = ?`);
  const select = `SELECT id, cluster FROM ${table} WHERE json_valid(document)`;
  for (const { id, cluster } of rowsOf<{ id: unknown; cluster: string }>(database, select))
    write.run(JSON.stringify(convert(JSON.parse(read.get(id) ?? '') as Old, cluster)), id);
}

function convertAudit(database: Database, mentionsOn: (cluster: string) => Mentions): void {
  database.exec('ALTER TABLE audit ADD reason_spans TEXT; ALTER TABLE audit ADD detail_spans TEXT');
  const write = database.prepare(
    'UPDATE audit SET reason_spans = ?, detail_spans = ? WHERE id = ?',
  );
  type Row = ObjectKey & { id: number; action: string; reason: string | null; detail: string };
  for (const { id, cluster, namespace, action, reason, detail } of rowsOf<Row>(
    database,
    'SELECT * FROM audit',
  )) {
    const spansOf = (text: string | null): string | null => {
      const spans = mentionsOn(cluster).inText(text ?? '', [namespace]);
      return typeof spans === 'string' ? null : JSON.stringify(spans);
    };
    write.run(['suspend', 'mute'].includes(action) ? null : spansOf(reason), spansOf(detail), id);
  }
}

function convertEntries(database: Database, mentionsOn: (cluster: string) => Mentions): void {
  // A deploy's summary is "POLICY TAG is OUTCOME" or "POLICY TAG was OUTCOME".
  const rest = `substr(summary, length(detail ->> 'policy') + length(detail ->> 'tag') + 3)`;
  database.exec(`UPDATE entries SET detail = json_set(detail, '$.outcome', substr(${rest}, instr(${rest}, ' ') + 1))
    WHERE type = 'deploy' AND json_valid(detail)`);

  const write = database.prepare(
    `UPDATE entries SET detail = json_set(detail, '$.spans', json(?)) WHERE object = ? AND key = ?`,
  );
  type Row = ObjectKey & { object: number; key: string; summary: string; message: string | null };
  const select = `SELECT object, key, summary, detail ->> 'message' AS message, cluster, namespace
    FROM entries JOIN objects ON id = object WHERE type = 'action' AND json_valid(detail)`;
  for (const { object, key, summary, message, cluster, namespace } of rowsOf<Row>(
    database,
    select,
  )) {
    const spansOf = (text: string): Text | string => mentionsOn(cluster).inText(text, [namespace]);
    const isTyped = summary.includes(' asked to suspend');
    const spans = {
      summary: spansOf(summary),
      ...(message && { message: isTyped ? message : spansOf(message) }),
    };
    write.run(JSON.stringify(spans), object, key);
  }
}

export function toFormat2(database: Database): void {
  const known = new Map<string, Mentions>();
  const mentionsOn = (cluster: string): Mentions => {
    const mentions = known.get(cluster) ?? new Mentions(database, cluster);
    known.set(cluster, mentions);
    return mentions;
  };
  database.exec(`CREATE INDEX audit_by_place ON audit (cluster, namespace);
    CREATE INDEX incidents_in_order ON incidents (resolved_at IS NOT NULL, opened_at DESC, id, cluster, resolved_at, namespaces)`);
  convertAudit(database, mentionsOn);
  convertEntries(database, mentionsOn);
  convertDocuments(database, 'incidents', (old: OldIncident, cluster) =>
    convertIncident(old, mentionsOn(cluster)),
  );
  convertDocuments(database, 'shares', (old: OldReport, cluster) =>
    convertReport(old, mentionsOn(cluster)),
  );
}
