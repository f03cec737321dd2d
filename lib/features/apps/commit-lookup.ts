// Finds the apps that a commit was built for, among those that the caller may see.
import { uniq } from 'es-toolkit';
import { z } from 'zod';
import { admitsTag } from '@/lib/analysis/trace/choice';
import {
  describeCommitProgress,
  healthOfCommit,
  targetOf,
} from '@/lib/analysis/trace/commit-progress';
import type { CommitProgress } from '@/lib/analysis/trace/commit-state';
import {
  explainAmbiguity,
  findCommit,
  type CommitMatch,
  type TagIndex,
} from '@/lib/analysis/trace/commit-tags';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { ViewError } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { appsIn, type InCluster } from '@/lib/features/clusters';
import { groupBy } from '@/lib/model/group-by';
import { keyOf, type App } from '@/lib/model/objects';
import type { FleetFilter } from '@/lib/model/organisation';
import { EXPECTED_COMMIT, parseCommitId, readBuild, SHORTEST_COMMIT } from '@/lib/text/builds';
import { DAY, HOUR } from '@/lib/text/time';
import { stateOfDestination } from './state-of-app';
import { buildTracedApp, type TracedApp } from './traced-app';

export const commitQuery = z
  .string()
  .refine((text) => parseCommitId(text) !== null, `expected ${EXPECTED_COMMIT}`)
  .overwrite((text) => parseCommitId(text) ?? text)
  .optional()
  .describe('Trace the tags that were built from this commit. Give 7 to 40 hex digits of its id');

export type AppWithCommit = InCluster<App> & { match: CommitMatch };

/** A `Viewer`, or only its clusters where there is no database. */
export type CommitScope = Pick<Viewer, 'clusters'> & Partial<Pick<Viewer, 'rollups' | 'now'>>;

/** How far back stored releases are searched. The search reads every release in that time. */
const RELEASES_SEARCHED = 30 * DAY;

/** A lookup among more apps than this does not have their registries read any sooner than usual. */
const MOST_APPS_REFRESHED = 20;

/** Asks for newer tag lists, in case the commit was pushed a moment ago. */
function refreshTagLists(clusters: readonly ClusterView[], named?: InCluster<App>[]): void {
  const apps =
    named ??
    appsIn(clusters.filter(({ registry }) => registry.isInUse)).filter(
      ({ object }) => readBuild(object.selected?.tag ?? '').commit !== null,
    );
  const maxAge = apps.length > MOST_APPS_REFRESHED ? HOUR : 0;
  for (const { cluster, object } of apps) cluster.registry.refresh(object, maxAge);
}

/** Applies `findCommit` to what the caller may see, and to their owner and environment filter. */
export function findAppsWithCommit(
  { clusters, rollups, now }: CommitScope,
  id: string,
  named?: InCluster<App>[],
): AppWithCommit[] {
  const images = uniq(
    (named ?? []).map(({ cluster, object }) => cluster.apps.canonicalImageOf(object)),
  );
  const indexTagsOf = (cluster: ClusterView): TagIndex =>
    cluster.builds.indexTags(
      named && {
        images,
        apps: named.flatMap((each) => (each.cluster === cluster ? each.object : [])),
      },
    );
  const objects = new Set(named?.map(({ object }) => object));
  const findIn = (indexOf: (cluster: ClusterView) => TagIndex): AppWithCommit[] =>
    findCommit(
      new Map(clusters.map((cluster) => [cluster, indexOf(cluster)])),
      id,
      named && ((_, object) => objects.has(object)),
    ).filter(({ cluster, object }) => cluster.matchesFilter(object));
  const found = findIn(indexTagsOf);
  if (!found.some(({ object, match }) => match.tags.includes(object.selected?.tag ?? '')))
    refreshTagLists(clusters, named);
  if (!rollups || !now || found.some(({ match }) => match.tags.length > 0)) return found;

  // The engine remembers only the last few tags of each app.
  const released = groupBy(
    rollups.findTags(id.slice(0, SHORTEST_COMMIT), now() - RELEASES_SEARCHED),
    (release) => `${release.cluster} ${keyOf(release)}`,
  );
  if (released.size === 0) return found;
  return findIn((cluster) => {
    const index = indexTagsOf(cluster);
    const releasedTagsOf = (app: App): string[] =>
      (released.get(`${cluster.name} ${keyOf(app)}`) ?? []).map(({ tag }) => tag);
    return {
      ...index,
      selectedTagsOf: (app) => [...index.selectedTagsOf(app), ...releasedTagsOf(app)],
    };
  });
}

/** For input that may be a tag or a commit id. An unknown id is taken as a tag if it could be one for this app. */
export function isAboutCommit({ object, match: { id, commits } }: AppWithCommit): boolean {
  return commits.length > 0 || (/[a-f]/.test(id) && !admitsTag(object, id));
}

export function requireOneCommit(apps: AppWithCommit[]): AppWithCommit[] {
  const ambiguity = explainAmbiguity(apps);
  if (ambiguity) throw new ViewError(400, 'bad-request', ambiguity);
  return apps;
}

export type TracedCommit = TracedApp & { commit: CommitProgress };

export function traceCommit(app: AppWithCommit, fleetFilter?: FleetFilter): TracedCommit {
  const traced = buildTracedApp(app, targetOf(app.match), fleetFilter);
  const commit = describeCommitProgress(
    app.match,
    traced.trace,
    fleetFilter,
    (each) => stateOfDestination(app, each) === 'retrying',
  );
  return { ...traced, commit, health: healthOfCommit(commit) };
}
