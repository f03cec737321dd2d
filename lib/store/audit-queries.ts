// Filters of the audit log. The log is never pruned, so a query either uses an index or covers a window of ids.
import { placesParameter, type ClusterNamespace } from './places';

/** A record matches if it holds `text`, or has one of `actions` or `outcomes`. */
export type AuditSearch = { text: string; actions: string[]; outcomes: string[] };

/** `mayQuoteOthers`: a reason that names other objects may be searched too, which would reveal those names. */
export type AuditFilter = {
  places: ClusterNamespace[];
  search?: AuditSearch;
  mayQuoteOthers?: boolean;
  /** Only these, each as its cluster, a slash and its `idOf`. */
  objects?: string[];
};

export const OBJECT_ID = `kind || '/' || namespace || '/' || name`;

const IS_WANTED_OBJECT = `(:objects IS NULL OR cluster || '/' || ${OBJECT_ID} IN (SELECT value FROM json_each(:objects)))`;

/** Reads only the index entries of `:placeRows`. */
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

/** Each step seeks the next namespace or cluster in the index, so the cost is that of the answer. */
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
