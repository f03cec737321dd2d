// Lists the apps, each with the trace of its newest tag. An app is an ImagePolicy or an input provider.
import { z } from 'zod';
import { toTraceDocument } from '@/lib/analysis/trace/document';
import { STATE_ORDER } from '@/lib/analysis/trace/state-order';
import { type AppSummary } from '@/lib/auth/scope/app-view';
import { notFound, ViewError } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { pagedSchema } from '@/lib/features/api-schemas';
import { appsIn, filterClusters, findAppsNamed, type InCluster } from '@/lib/features/clusters';
import {
  findAffectedAppIds,
  groupFindings,
  needsAttention,
} from '@/lib/features/findings/problems';
import { findingsIn } from '@/lib/features/findings/report';
import { requireKnownNamespaces } from '@/lib/features/filter-check';
import { readFiltered } from '@/lib/features/fleet-filter';
import { locateIncident } from '@/lib/features/incidents/incidents';
import { describeNearestApp } from '@/lib/features/nearest-app';
import { appPath } from '@/lib/features/paths';
import {
  matchesList,
  buildWordFilter,
  filterQuery,
  toListPage,
  listQuery,
  pageNumberQuery,
  slicePage,
  pagingQuery,
  type ListPage,
} from '@/lib/features/query';
import { byName } from '@/lib/features/sorting';
import { idOf, keyOf, type App } from '@/lib/model/objects';
import { NO_FILTER } from '@/lib/model/organisation';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import { appsOf, titleOf } from '@/lib/store/incident';
import type { Paged } from '@/lib/store/statements';
import { parseCommitId, TAG_AND_COMMIT } from '@/lib/text/builds';
import { toAppRow, type AppRow } from './app-row';
import { APP_STATES, type AppState } from './app-states';
import { commitQuery, findAppsWithCommit, requireOneCommit, traceCommit } from './commit-lookup';
import { traceSchema, type AppItem } from './schema';
import { countStates, stateOfApp, stateOfDestination } from './state-of-app';
import { buildTracedApp, type TracedApp } from './traced-app';

function lastStatusOf({ cluster, object }: InCluster<App>): AppSummary {
  return cluster.apps.statusOf(object);
}

function sortKeyOf({ cluster, object }: InCluster<App>): string {
  return `${keyOf(object)} ${cluster.name}`;
}

export function sortAppsWorstFirst<Each extends InCluster<App>>(apps: Each[]): Each[] {
  return apps
    .map((app) => ({ app, rank: STATE_ORDER.indexOf(stateOfApp(app)), sortKey: sortKeyOf(app) }))
    .sort((a, b) => a.rank - b.rank || byName(a, b))
    .map(({ app }) => app);
}

export function toAppItem({
  cluster,
  object,
  trace,
  current,
  health,
  state,
  commit,
}: TracedApp): AppItem {
  const statuses = new Map(current.destinations.map((each) => [each.key, each]));
  const placements = cluster.fleet.placementsOf(object);
  return {
    ...toTraceDocument(
      cluster.snapshot,
      trace,
      (each) => stateOfDestination({ cluster, object }, statuses.get(each.key) ?? each),
      commit,
    ),
    name: object.name,
    href: appPath(cluster.slug, object),
    health,
    behind: trace.status.isBehind,
    state,
    owner: placements.find(({ owner }) => owner)?.owner ?? null,
    environments: [...new Set(placements.flatMap(({ environment }) => environment ?? []))],
    running: [...new Set(trace.destinations.flatMap(({ running }) => running))],
  };
}

const appsQuery = pagingQuery.extend({
  cluster: listQuery,
  namespace: listQuery,
  policy: listQuery.describe('List only these apps, each given as NAMESPACE/NAME or as NAME'),
  image: z.string().optional(),
  commit: commitQuery,
  behind: z.stringbool().optional(),
});

export const listApps = readFiltered({
  name: 'listApps',
  path: '/api/v1/apps',
  summary: 'List the apps by name, each with the progress of its newest tag',
  input: appsQuery,
  output: pagedSchema(traceSchema),
  run(viewer, { cluster, namespace, policy, image, commit, behind, ...paging }): Paged<AppItem> {
    const clusters = filterClusters(viewer, cluster);
    requireKnownNamespaces(clusters, namespace);
    const following = image && new Set(clusters.flatMap(({ apps }) => apps.appsUsingImage(image)));
    const tag = image && parseImageRef(image).tag;
    if (commit && tag) throw new ViewError(400, 'bad-request', TAG_AND_COMMIT);
    const isListed = ({ object }: InCluster<App>): boolean =>
      matchesList(namespace, object.namespace) && (!following || following.has(object));
    const unknown = policy.find(
      (name) => findAppsNamed(viewer.filteredBy(NO_FILTER).clusters, [name]).length === 0,
    );
    if (unknown)
      throw notFound(
        `There is no policy ${unknown}.${describeNearestApp(clusters, { app: unknown })}`,
      );
    const listRequested = (): InCluster<App>[] =>
      (policy.length > 0 ? findAppsNamed(clusters, policy) : appsIn(clusters)).filter(isListed);
    if (commit) {
      // Every cluster is searched, because a tag may be known only from a workload in another cluster.
      const found = findAppsWithCommit(
        viewer,
        commit,
        image || policy.length > 0 ? listRequested() : undefined,
      ).filter((app) => clusters.includes(app.cluster) && isListed(app));
      const { items, total } = slicePage(
        requireOneCommit(found).filter(
          (app) => behind === undefined || traceCommit(app).trace.status.isBehind === behind,
        ),
        paging,
      );
      return { items: items.map((app) => toAppItem(traceCommit(app, viewer.fleetFilter))), total };
    }
    const isAppBehind = (app: InCluster<App>): boolean =>
      tag ? buildTracedApp(app, tag).trace.status.isBehind : lastStatusOf(app).status.isBehind;
    const apps = listRequested()
      .filter((app) => behind === undefined || isAppBehind(app) === behind)
      .map((app) => ({ app, sortKey: sortKeyOf(app) }));
    const { items, total } = slicePage(apps.sort(byName), paging);
    return { items: items.map(({ app }) => toAppItem(buildTracedApp(app, tag))), total };
  },
});

export type AppsPage = {
  /**
   * Set when the list is limited to one cluster, problem or incident. The text completes the sentence "Only
   * the apps …".
   */
  filteredTo: string | null;
  total: number;
  counts: Record<AppState, number>;
  showCluster: boolean;
  apps: ListPage<AppRow>;
};

const optionalText = z.string().optional().catch(undefined);

/**
 * Builds a filter for the apps that one problem or incident affects. Other pages show a count of those apps
 * and link to this list. Returns null if neither is given.
 */
function buildOriginFilter(
  viewer: Viewer,
  { problem, incident }: { problem?: string; incident?: string },
): { words: string; has(app: InCluster<App>): boolean } | null {
  if (incident) {
    const { cluster: name, members } = locateIncident(viewer, incident);
    const keys = new Set(appsOf(members));
    return {
      words: `affected by the incident “${titleOf(members)}”`,
      has: ({ cluster, object }) => cluster.name === name && keys.has(keyOf(object)),
    };
  }
  if (!problem) return null;
  const faults = findingsIn(viewer.clusters).filter(needsAttention);
  const findings = groupFindings(viewer, faults).get(problem) ?? [];
  const ids = findAffectedAppIds(viewer, findings);
  return {
    words: findings[0]
      ? `blocked by “${findings[0].title}”`
      : 'affected by a problem that is no longer reported',
    has: ({ cluster, object }) => ids.has(`${cluster.name}/${idOf(object)}`),
  };
}

export const appsPage = readFiltered({
  name: 'apps',
  input: z.object({
    q: filterQuery,
    state: z.enum(STATE_ORDER).nullable().catch(null),
    cluster: optionalText,
    problem: optionalText,
    incident: optionalText,
    page: pageNumberQuery,
  }),
  run(baseViewer, { q: text, state, cluster, page, ...origin }): AppsPage {
    const viewer = {
      ...baseViewer,
      clusters: filterClusters(baseViewer, cluster ? [cluster] : []),
    };
    const originFilter = buildOriginFilter(viewer, origin);
    const apps = appsIn(viewer.clusters).filter((app) => originFilter?.has(app) ?? true);
    const commit = parseCommitId(text);
    const withCommit = new Map(
      (commit ? findAppsWithCommit(baseViewer, commit) : []).map((app) => [app.object, app]),
    );
    const toRow = (app: InCluster<App>): AppRow => {
      const found = withCommit.get(app.object);
      return toAppRow(buildTracedApp(app), found && traceCommit(found, viewer.fleetFilter));
    };
    const hasWords = buildWordFilter(text);
    const isWanted = (app: InCluster<App>): boolean => {
      if (withCommit.has(app.object)) return true;
      const { image, tag } = lastStatusOf(app);
      const { label } = APP_STATES[stateOfApp(app)];
      const values: (string | null)[] = [
        keyOf(app.object),
        `${image}:${tag}`,
        app.cluster.name,
        label,
      ];
      for (const { workload, running, owner, environment } of app.cluster.fleet.deployedBy(
        app.object,
      ))
        values.push(
          `${workload.namespace}/${workload.name}`,
          owner,
          environment.name,
          ...running.map((each) => `${image}:${each}`),
        );
      return hasWords(values);
    };
    const listed = apps.filter(
      (app) => (!state || stateOfApp(app) === state) && (!text || isWanted(app)),
    );
    return {
      filteredTo: originFilter?.words ?? (cluster ? `on ${viewer.clusters[0]?.name}` : null),
      total: apps.length,
      counts: countStates(apps),
      showCluster: viewer.clusters.length > 1,
      apps: toListPage(sortAppsWorstFirst(listed), page, toRow),
    };
  },
});
