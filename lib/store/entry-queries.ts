// Timeline queries. The cost of each query depends on the size of its result, and not on the length of the
// history. LIMIT is written as `? + 0`, because SQLite recompiles a statement whenever a bare LIMIT parameter
// is bound.

const COLUMNS = 'key, type, at, until, count, summary, detail';

function entriesOngoingAt(owned: string, from: string): string {
  return `FROM entries INDEXED BY entries_that_last
    WHERE ${owned} AND until > at AND until >= ${from} AND at < ${from} AND at <= :to`;
}

function entriesStartingFrom(owned: string, from: string): string {
  return `FROM entries WHERE ${owned} AND at BETWEEN ${from} AND :to`;
}

const OWN = 'object = :object';
const SHARED = 'object IN (SELECT value FROM json_each(:others))';
const EACH = 'object = objects.id';
const EACH_FROM = 'iif(objects.id = :object, :from, :sharedFrom)';

/**
 * If the object's own entries fill the page, this returns the time of the oldest entry on it. Older entries
 * do not need to be read.
 */
export const OLDEST_TIME_ON_PAGE = `SELECT at ${entriesStartingFrom(OWN, ':from')}
  ORDER BY at DESC LIMIT 1 OFFSET :offset + :limit - 1`;

export const TIMELINE = `${[
  entriesStartingFrom(OWN, ':from'),
  entriesOngoingAt(OWN, ':from'),
  entriesStartingFrom(SHARED, ':sharedFrom'),
  entriesOngoingAt(SHARED, ':sharedFrom'),
]
  .map((part) => `SELECT ${COLUMNS}, serial ${part}`)
  .join(' UNION ALL ')} ORDER BY at DESC, serial DESC LIMIT :limit + 0 OFFSET :offset + 0`;

/**
 * Counts a timeline's entries. If all of an object's entries are in the range, it uses the stored
 * `entry_count` instead of counting.
 */
export const TIMELINE_TOTAL = `SELECT total(iif(
    (SELECT min(at) FROM entries WHERE ${EACH}) >= ${EACH_FROM} AND (SELECT max(at) FROM entries WHERE ${EACH}) <= :to,
    entry_count,
    (SELECT count(*) ${entriesStartingFrom(EACH, EACH_FROM)}) + (SELECT count(*) ${entriesOngoingAt(EACH, EACH_FROM)})
  )) AS total FROM objects WHERE id IN (SELECT value FROM json_each(:others) UNION ALL SELECT :object)`;

const IS_HEALTH_ENTRY = `type IN ('run', 'push', 'failure', 'stall', 'gap')
  OR type = 'spec-change' AND detail ->> 'suspended'`;

export const SPANS = [entriesStartingFrom, entriesOngoingAt]
  .map((part) => `SELECT type, at, until ${part(OWN, ':from')} AND (${IS_HEALTH_ENTRY})`)
  .join(' UNION ALL ');

export const NEWEST = `SELECT ${COLUMNS} FROM entries WHERE object = ? AND type = ?
  ORDER BY at DESC, serial DESC LIMIT ? + 0`;

const IS_RACE = `type = 'failure' AND detail ->> 'cause' = 'git-push-race'`;

export const TALLIES = `SELECT cluster, kind, namespace, name, total(type = 'tag') AS tags, total(type = 'push') AS pushes,
    total(iif(${IS_RACE}, count, 0))
      + (SELECT total(count) ${entriesOngoingAt(EACH, ':from')} AND ${IS_RACE}) AS races
  FROM objects LEFT JOIN entries ON ${EACH} AND at >= :from
  WHERE cluster = :cluster AND kind IN ('ImagePolicy', 'ImageUpdateAutomation') GROUP BY namespace, name, kind`;
