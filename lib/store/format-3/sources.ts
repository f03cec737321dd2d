// Format 1 did not record which object two kinds of evidence came from, and format 2 looked that up in the live
// cluster each time. This settles it from the stored history. Evidence whose source is not found there is shown only
// to those who see the whole cluster.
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

/** The automation's source, unless it had another one earlier. */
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

/** No policy's spec is stored. A policy is named after its repository, so the only one of that name beside it is taken. */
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
