// SQL for filtering the audit log. The log is never pruned, so every query either uses an index or is limited
// to a range of ids.
import { placesParameter, type ClusterNamespace } from './places';

/**
 * A record matches if it contains `text`, or if its action is in `actions`, or if its outcome is in
 * `outcomes`.
 */
export type AuditSearch = { text: string; actions: string[]; outcomes: string[] };

/**
 * With `mayQuoteOthers`, the search includes reasons and details that mention other objects. Leave it off for
 * tenants, because a match would reveal those objects' names.
 */
export type AuditFilter = {
  places: ClusterNamespace[];
  search?: AuditSearch;
  mayQuoteOthers?: boolean;
  /** Limits the result to these objects, each written as `cluster/kind/namespace/name`. */
  objects?: string[];
};

export const OBJECT_ID = `kind || '/' || namespace || '/' || name`;

const IS_WANTED_OBJECT = `(:objects IS NULL OR cluster || '/' || ${OBJECT_ID} IN (SELECT value FROM json_each(:objects)))`;

/** Reads only the index entries for the clusters and namespaces in `:placeRows`. */
export const BY_INDEX = `FROM audit INDEXED BY audit_by_object
  WHERE (cluster, namespace) IN (SELECT value ->> 0, value ->> 1 FROM json_each(:placeRows)) AND ${IS_WANTED_OBJECT}`;

const TEXT = `actor || ' ' || action || ' ' || namespace || '/' || name || ' ' || kind || ' on ' || cluster || ' '
  || iif(:mayQuoteOthers OR reason_spans IS NULL, coalesce(reason, ''), '') || ' ' || outcome || ' '
  || iif(:mayQuoteOthers OR detail_spans IS NULL, detail, '')`;

/** Reads the rows with ids from `:first` to `:last`. LIKE is faster than `lower`, but ignores case only in ASCII. */
export const BY_ID = `FROM audit NOT INDEXED WHERE id BETWEEN :first AND :last
  AND cluster || '/' || namespace IN (SELECT value FROM json_each(:places)) AND ${IS_WANTED_OBJECT}
  AND (:text = '' OR iif(:pattern IS NULL, instr(lower(${TEXT}), :text), ${TEXT} LIKE :pattern ESCAPE '!')
    OR action IN (SELECT value FROM json_each(:actions)) OR outcome IN (SELECT value FROM json_each(:outcomes)))`;

/**
 * `NEXT_NAMESPACE` and `NEXT_CLUSTER` jump to the next distinct value in the index, so listing all namespaces
 * does not scan every record.
 */
export const NEXT_NAMESPACE = `SELECT cluster, namespace FROM audit WHERE cluster = ? AND namespace > ?
  ORDER BY namespace LIMIT 1`;
export const NEXT_CLUSTER = `SELECT cluster, namespace FROM audit WHERE cluster > ?
  ORDER BY cluster, namespace LIMIT 1`;

export function buildAuditParameters({
  places,
  search,
  mayQuoteOthers,
  objects,
}: AuditFilter): object {
  const text = search?.text ?? '';
  return {
    places: placesParameter(places),
    placeRows: JSON.stringify(places.map(({ cluster, namespace }) => [cluster, namespace ?? ''])),
    objects: objects ? JSON.stringify(objects) : null,
    text,
    pattern: /^[ -~]*$/.test(text) ? `%${text.replace(/[%_!]/g, '!$&')}%` : null,
    actions: JSON.stringify(search?.actions ?? []),
    outcomes: JSON.stringify(search?.outcomes ?? []),
    mayQuoteOthers: Number(mayQuoteOthers ?? false),
  };
}
