// Writes 13 months of releases, incidents and actions for a large fleet. It uses database format 2, so that
// the benchmark also measures the migration to the current format.
import { openDatabase } from '@/lib/store/database';
import { MIGRATIONS } from '@/lib/store/migrations';
import { ROLLUPS_KEPT_FOR } from '@/lib/store/rollup-store';
import { DAY, HOUR, MINUTE, SECOND } from '@/lib/text/time';

const CLUSTER = 'lab';
const TEAMS = 1000;
const APPS_EACH = 5;
const ENVIRONMENTS = ['dev', 'staging', 'prod'];
const CODES = ['scan-failing', 'automation-failing', 'update-not-deployed', 'policy-failing'];

/**
 * The first team uses `apps`, because that namespace exists in the test cluster and the tenant user may read
 * it.
 */
const namespaceOf = (team: number) => (team === 0 ? 'apps' : `team-${team}`);

function placementOf(team: number) {
  return { owner: `team-${team}`, environment: ENVIRONMENTS[team % 3], from: [namespaceOf(team)] };
}

/** The random number generator has a fixed seed, so that every run gets the same data. */
let state = 1;
function between(least: number, most: number) {
  state = (state * 48_271) % 2_147_483_647;
  return Math.round(least + (most - least) * (state / 2_147_483_647) ** 2);
}

function stageTimesOf(team: number) {
  const isReviewed = placementOf(team).environment === 'prod';
  return {
    selected: between(0, 200),
    committed: between(SECOND, MINUTE),
    fetched: between(SECOND, isReviewed ? 3 * DAY : MINUTE),
    applied: between(SECOND, 30 * SECOND),
    running: between(10 * SECOND, 5 * MINUTE),
  };
}

function incidentOf(id: string, openedAt: number, teams: number[]) {
  const code = CODES[between(0, CODES.length - 1)];
  return {
    id,
    cluster: CLUSTER,
    startedAt: openedAt - between(MINUTE, 15 * MINUTE),
    openedAt,
    resolvedAt: openedAt + between(MINUTE, 8 * HOUR),
    causes: teams.map((team) => ({ code, cause: null, title: code, ...placementOf(team) })),
  };
}

/**
 * Writes one release a day for each app, one incident a week for each team, and one fleet-wide incident a
 * week. Each team's automation is also frozen and thawed once a day.
 */
export function fillReportData(file: string, now: number) {
  const database = openDatabase(file, MIGRATIONS.slice(0, 2));
  const release = database.prepare('INSERT INTO releases VALUES (?, ?, ?, ?, ?, ?, ?)');
  const incident = database.prepare('INSERT INTO incident_facts VALUES (?, ?, ?)');
  const action = database.prepare(
    `INSERT INTO audit (at, updated_at, actor, action, cluster, kind, namespace, name, reason, outcome, detail)
      VALUES (:at, :at, 'alex', :action, '${CLUSTER}', 'ImageUpdateAutomation', :namespace, 'images', 'Nightly freeze', 'succeeded', '')`,
  );
  const teams = Array.from({ length: TEAMS }, (_, team) => team);
  const addIncident = (id: string, at: number, concerned: number[]) =>
    incident.run(id, at, JSON.stringify(incidentOf(id, at, concerned)));
  const fillDay = database.transaction((day: number, start: number) => {
    for (const team of teams) {
      const [at, namespace] = [start + (team * DAY) / TEAMS, namespaceOf(team)];
      const placements = JSON.stringify([placementOf(team)]);
      for (let app = 0; app < APPS_EACH; app += 1) {
        const [tag, took] = [`main-${day}-${at.toString(16)}`, JSON.stringify(stageTimesOf(team))];
        release.run(at + app * SECOND, CLUSTER, namespace, `app-${app}`, tag, placements, took);
      }
      if ((team + day) % 7 === 0) addIncident(`${day}-${team}`, at, [team]);
      for (const each of ['suspend', 'resume']) action.run({ at, namespace, action: each });
    }
    if (day % 7 === 0) addIncident(`${day}-all`, start, teams);
  });
  const first = now - ROLLUPS_KEPT_FOR;
  for (let day = 0; first + day * DAY < now; day += 1) fillDay(day, first + day * DAY);
  // Record that watching began now. If it began before the test cluster was created, Tagtrail would assume
  // that this history belongs to a different cluster.
  database.prepare(`INSERT INTO coverage VALUES (?, '', ?, ?)`).run(CLUSTER, now, now);
  database.close();
}
