// The operation that `tagtrail wait` polls. It reports whether a tag, or a build of a commit, has reached a given
// stage in every app whose policy accepts it.
import { uniq, uniqBy } from 'es-toolkit';
import { z } from 'zod';
import { admitsTag } from '@/lib/analysis/trace/choice';
import { describeUnseenCommit } from '@/lib/analysis/trace/commit-progress';
import { STAGES } from '@/lib/analysis/trace/stage';
import { WAIT_RESULTS } from '@/lib/analysis/trace/status';
import { combineWaitResults } from '@/lib/analysis/trace/wait';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { notFound, ViewError } from '@/lib/auth/scope/view-error';
import { publicSchema } from '@/lib/features/api-schemas';
import { presentFindings } from '@/lib/features/changes/with-diffs';
import { findAppsNamed, type InCluster } from '@/lib/features/clusters';
import { findFilterProblemIn, hasUnreadableImageObjects } from '@/lib/features/filter-check';
import { findingSchema } from '@/lib/features/findings/schema';
import { describeNearestApp } from '@/lib/features/nearest-app';
import { read } from '@/lib/features/operation';
import { matchesList, listQuery } from '@/lib/features/query';
import type { Finding } from '@/lib/model/finding';
import { canonicalImage } from '@/lib/model/hosts';
import { keyOf, type App } from '@/lib/model/objects';
import { matchesFilter, type Placement } from '@/lib/model/organisation';
import { parseImageRef, TAGGED_IMAGE } from '@/lib/model/parse/image-objects';
import { plainFinding, type RichFinding } from '@/lib/model/rich-finding';
import { allApps } from '@/lib/model/snapshot';
import { worstFirst } from '@/lib/rules/evaluate';
import { TAG_AND_COMMIT } from '@/lib/text/builds';
import { listOf } from '@/lib/text/words';
import { listAppFindings } from './app';
import { chooseAwaitedApps, isInEnvironment, predictCommitWait } from './awaited-commit';
import {
  commitQuery,
  findAppsWithCommit,
  requireOneCommit,
  traceCommit,
  type CommitScope,
} from './commit-lookup';
import { toAppItem } from './app-list';
import { buildTracedApp, type TracedApp } from './traced-app';
import { traceSchema } from './schema';

const arrivalSchema = publicSchema(
  'Arrival',
  z.object({
    outcome: z.enum(WAIT_RESULTS),
    items: z.array(traceSchema),
    findings: z.array(findingSchema),
    detail: z
      .string()
      .optional()
      .describe(
        'Why a commit is still awaited if `items` does not say, for example because none of its tags has been seen',
      ),
  }),
);

export type Arrival = z.infer<typeof arrivalSchema>;

export const arrivalQuery = z.object({
  image: z
    .string()
    .max(1000)
    .optional()
    .describe('IMAGE:TAG. With `commit`, it is optional and has no tag'),
  commit: commitQuery,
  policy: listQuery.describe('Check only these policies, each given as NAMESPACE/NAME'),
  environment: listQuery,
  stage: z.enum(STAGES).default('running'),
  waitForMerge: z
    .stringbool('expected true or false')
    .optional()
    .describe('If true, a tag on an unmerged branch is `waiting` instead of `blocked`'),
});

export type ArrivalQuery = z.output<typeof arrivalQuery>;

function matchesQuery(
  { cluster, object }: InCluster<App>,
  { policy, environment }: ArrivalQuery,
): boolean {
  return (
    matchesList(policy, keyOf(object)) &&
    (environment.length === 0 ||
      matchesFilter({ owner: [], environment }, cluster.fleet.placementsOf(object)))
  );
}

/** Returns the apps that follow the image, in the policies and environments that were asked for. */
function findAppsOnImage(
  clusters: readonly ClusterView[],
  image: string,
  query: ArrivalQuery,
): InCluster<App>[] {
  const { policy, environment } = query;
  const { name } = parseImageRef(image);
  const following = clusters.flatMap((cluster) =>
    cluster.apps.appsUsingImage(image).map((object) => ({ cluster, object })),
  );
  const images = uniq(
    following.map(({ cluster, object }) => cluster.apps.canonicalImageOf(object)),
  );
  const isExact = images.includes(canonicalImage(name));
  if (images.length > 1 && !isExact && policy.length === 0)
    throw new ViewError(
      400,
      'bad-request',
      `${name} could be ${listOf(images.sort())}. Use the full image name.`,
    );
  const absent = policy.find((key) => !following.some(({ object }) => keyOf(object) === key));
  const apps = following.filter(
    ({ cluster, object }) =>
      matchesQuery({ cluster, object }, query) &&
      (!isExact || cluster.apps.canonicalImageOf(object) === canonicalImage(name)),
  );
  if (absent ?? apps.length === 0)
    throw notFound(
      `No policy${absent ? ` named ${absent}` : ''} follows ${name}${environment.length > 0 && !absent ? ` in ${listOf(environment)}` : ''}.${describeNearestApp(clusters, { app: absent, image: following.length === 0 ? name : undefined })}`,
    );
  return apps;
}

/** `detail` is set if the wait must go on, although every listed app may have finished. */
type Predictions = {
  apps: (TracedApp & { prediction: Arrival['outcome'] })[];
  detail?: string;
};

function predictTag(
  clusters: readonly ClusterView[],
  image: string,
  query: ArrivalQuery,
): Predictions {
  const { tag } = parseImageRef(image);
  const wanted = { owner: [], environment: query.environment };
  const apps = findAppsOnImage(clusters, image, query);
  // Skip policies that reject the tag by design, such as a production policy for a development build.
  const accepting = apps.filter(({ object }) => admitsTag(object, tag));
  return {
    apps: (query.policy.length > 0 || accepting.length === 0 ? apps : accepting)
      .sort((a, b) => keyOf(a.object).localeCompare(keyOf(b.object)))
      .map((app) => ({
        ...buildTracedApp(app, tag, wanted),
        prediction: app.cluster.apps.predictWait(app.object, tag, query, wanted),
      })),
  };
}

/** Returns the apps that an image or a policy names, or null if the query names none. */
function findNamedApps(
  clusters: readonly ClusterView[],
  query: ArrivalQuery,
): InCluster<App>[] | null {
  const { image, policy, environment } = query;
  if (image) return findAppsOnImage(clusters, image, query);
  if (policy.length === 0) return null;
  const apps = findAppsNamed(clusters, policy).filter((app) => matchesQuery(app, query));
  const absent = policy.find((key) => !apps.some(({ object }) => keyOf(object) === key));
  if (absent)
    throw notFound(
      `There is no policy ${absent}${environment.length > 0 ? ` in ${listOf(environment)}` : ''}.${describeNearestApp(clusters, { app: absent })}`,
    );
  return apps;
}

function predictCommit(scope: CommitScope, id: string, query: ArrivalQuery): Predictions {
  const { policy, environment } = query;
  const wanted = { owner: [], environment };
  const named = findNamedApps(scope.clusters, query);
  const found = requireOneCommit(findAppsWithCommit(scope, id, named ?? undefined));
  const awaited = policy.length > 0 ? found : chooseAwaitedApps(found, environment);
  const apps = awaited.map((app) => {
    const traced = traceCommit(app, wanted);
    return { ...traced, prediction: predictCommitWait(app, traced, query, wanted) };
  });
  // Until an image is named, the one that an environment will get may not have been seen.
  const missing = environment.filter((name) => !awaited.some((app) => isInEnvironment(app, name)));
  if (named || (apps.length > 0 && missing.length === 0)) return { apps };
  const where = missing.length > 0 ? ` for ${listOf(missing)}` : '';
  return { apps, detail: describeUnseenCommit(id, where) };
}

function findPredictor({
  image = '',
  commit,
}: ArrivalQuery): (scope: CommitScope, query: ArrivalQuery) => Predictions {
  if (commit && parseImageRef(image).tag) throw new ViewError(400, 'bad-request', TAG_AND_COMMIT);
  if (commit) return (scope, query) => predictCommit(scope, commit, query);
  if (!TAGGED_IMAGE.test(image))
    throw new ViewError(
      400,
      'bad-request',
      'Parameter "image": expected IMAGE:TAG, unless "commit" is given.',
    );
  return ({ clusters }, query) => predictTag(clusters, image, query);
}

function requireReadableClusters(clusters: readonly ClusterView[], query: ArrivalQuery): void {
  const { image, policy, environment } = query;
  const hasAwaited = (cluster: ClusterView, asked = query): boolean =>
    (image ? cluster.apps.appsUsingImage(image) : allApps(cluster.snapshot)).some((object) =>
      matchesQuery({ cluster, object }, asked),
    );
  // An unreachable cluster can be ignored only if every requested environment and policy was found on another
  // cluster.
  const parts = [
    ...environment.map((name) => ({ ...query, environment: [name] })),
    ...policy.map((name) => ({ ...query, policy: [name] })),
  ];
  const isFoundElsewhere = (): boolean =>
    parts.length > 0 && parts.every((part) => clusters.some((each) => hasAwaited(each, part)));
  const unreadable = clusters.find(
    (each) =>
      hasUnreadableImageObjects(each) && (!each.isReady || hasAwaited(each) || !isFoundElsewhere()),
  );
  if (unreadable)
    throw new ViewError(
      503,
      'not-ready',
      `Tagtrail cannot read the image automation objects on cluster ${unreadable.name} right now. ${unreadable.unreachable?.reason ?? unreadable.blindSpots[0]?.message ?? ''}`.trim(),
    );
}

/** The awaited apps nearly always show that the environments exist, which saves looking at every other app. */
function* listOwnPlacements(
  clusters: readonly ClusterView[],
  { image, policy }: ArrivalQuery,
): Generator<Placement> {
  for (const { cluster, object } of findAppsNamed(clusters, policy))
    yield* cluster.fleet.placementsOf(object);
  for (const { apps, fleet } of clusters)
    for (const app of image ? apps.appsUsingImage(image) : []) yield* fleet.placementsOf(app);
}

/** Needs only the clusters of a `Viewer`, so that `tagtrail wait` can call it without a database. */
export function checkArrival(
  scope: CommitScope,
  query: ArrivalQuery,
  present = (findings: RichFinding[]): Finding[] => findings.map(plainFinding),
): Arrival {
  const predict = findPredictor(query);
  const wanted = { owner: [], environment: query.environment };
  requireReadableClusters(scope.clusters, query);
  const problem = findFilterProblemIn(
    scope.clusters,
    wanted,
    undefined,
    listOwnPlacements(scope.clusters, query),
  );
  if (problem?.hasUnknownName) throw notFound(problem.message);
  const { apps, detail } = predict(scope, query);
  const findings = apps
    .filter(({ prediction }) => prediction !== 'reached')
    .flatMap((app) =>
      listAppFindings(app).filter((each) =>
        matchesFilter(wanted, app.cluster.fleet.placementsConcerned(each)),
      ),
    );
  return {
    outcome: combineWaitResults([
      ...apps.map(({ prediction }) => prediction),
      detail ? 'waiting' : 'reached',
    ]),
    items: apps.map(toAppItem),
    findings: present(uniqBy(findings, (each) => each.id).sort(worstFirst)),
    ...(detail && { detail }),
  };
}

export const getArrival = read({
  name: 'getArrival',
  path: '/api/v1/arrival',
  summary:
    'Check whether a tag or a commit has reached a stage in every app whose policy accepts it',
  input: arrivalQuery,
  output: arrivalSchema,
  run: (viewer, query): Arrival =>
    checkArrival(viewer, query, (findings) => presentFindings(viewer, findings)),
});
