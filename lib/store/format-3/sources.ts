// Format 1 did not record which object two kinds of evidence came from, and format 2 looked the object up in
// the live cluster on every read. This migration finds the object in the stored history instead. If it is not
// found, the evidence is shown only to people who may see the whole cluster.
import type { Database } from 'better-sqlite3';
import type { ObjectKey } from '@/lib/model/finding';
import { wholeCluster } from '@/lib/model/mentions';
import { fields, isFields, text } from '@/lib/model/parse/fields';
import { reference } from '@/lib/model/parse/common';
import type { LookedUpRef } from '@/lib/store/format-2/finding';
import { mapDocuments } from '@/lib/store/map-documents';
import type { ObjectRef } from '@/lib/text/spans';

type OldFinding = {
  object: ObjectKey;
  evidence: { value: { from?: (ObjectRef | LookedUpRef)[] } }[];
};

/**
 * Returns the automation's GitRepository, or null if the automation may have used a different source in the
 * past.
 */
function findGitRepository(database: Database, automation: ObjectKey): ObjectRef | null {
  const sourceRef = database
    .prepare<ObjectKey, string | null>(
      `SELECT track -> '$.spec.sourceRef' FROM objects
        WHERE cluster = :cluster AND kind = :kind AND namespace = :namespace AND name = :name
          AND NOT EXISTS (SELECT 1 FROM entries WHERE object = id AND type = 'spec-change'
            AND (summary = 'Deleted' OR instr(detail, '"sourceRef')))`,
    )
    .pluck()
    .get(automation);
  const source = fields(JSON.parse(sourceRef ?? 'null'));
  return text(source.name)
    ? { kind: 'GitRepository', ...reference(source, automation.namespace) }
    : null;
}

/**
 * Policy specs are not stored, so this assumes that a policy has the same name as its ImageRepository. It
 * returns null unless the only repository with that name is in the policy's namespace.
 */
function findImageRepository(database: Database, policy: ObjectKey): ObjectRef | null {
  const { namespace, name } = policy;
  const namespaces = database
    .prepare<ObjectKey, string>(
      `SELECT namespace FROM objects WHERE cluster = :cluster AND kind = 'ImageRepository' AND name = :name`,
    )
    .pluck()
    .all(policy);
  return namespaces.join() === namespace ? { kind: 'ImageRepository', namespace, name } : null;
}

export function settleSources(database: Database): void {
  mapDocuments(database, '"lookUp":', (_key, value) => {
    if (!isFields(value) || !Array.isArray(value.evidence)) return value;
    const { object, evidence } = value as OldFinding;
    const settle = (ref: ObjectRef | LookedUpRef): ObjectRef => {
      if (!('lookUp' in ref)) return ref;
      const find = ref.lookUp === 'repository-of-policy' ? findImageRepository : findGitRepository;
      return find(database, object) ?? wholeCluster();
    };
    for (const line of evidence) if (line.value.from) line.value.from = line.value.from.map(settle);
    return value;
  });
}
