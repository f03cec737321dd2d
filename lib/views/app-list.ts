// Apps, which is to say policies, each with the trace of its newest tag.
import { z } from 'zod';
import { idOf, keyOf, type ImagePolicy } from '@/lib/flux/model';
import { isLive } from '@/lib/flux/snapshot';
import { documentOf, policiesFollowing, type TraceDocument } from '@/lib/rules/trace/document';
import { isBehind, traceOf, traceTag, type Trace } from '@/lib/rules/trace/trace';
import { parseImageRef } from '@/lib/flux/parse/image-objects';
import type { Monitor } from '@/lib/runtime/monitor';
import type { Paged } from '@/lib/store/statements';
import { capitalise } from '@/lib/text/words';
import { byHealth, byName } from './automation-list';
import { healthOf } from './health';
import type { Health } from './levels';
import { appPath } from './paths';
import {
  admits,
  clustersAdmitted,
  listPageOf,
  listQuery,
  pageNumberQuery,
  pageOf,
  pagingQuery,
  parseQuery,
  visibleClusters,
  visibleObjects,
  type ListPage,
  type Placed,
  type Query,
  type Viewer,
} from './viewer';

export type RatedApp = Placed<ImagePolicy> & { trace: Trace; health: Health; sortKey: string };

/** A public document: fields may be added, never renamed or removed. */
export type AppItem = TraceDocument & {
  name: string;
  href: string;
  health: Health;
  behind: boolean;
};

export type AppRow = Pick<AppItem, 'cluster' | 'namespace' | 'name' | 'href' | 'health' | 'tag'> & {
  id: string;
  states: AppItem['stages'][number]['state'][];
  /** The stage that says most: where the tag is missing, or else the last that it is known to have reached. */
  front: Pick<AppItem['stages'][number], 'name' | 'state' | 'at' | 'detail'> | null;
};

function healthOfTrace({ current }: Monitor, trace: Trace): Health {
  const { policy, stop, stages, obstacle } = trace;
  const own = healthOf(current, policy);
  if (own.level !== 'healthy' || !isLive(current.snapshot, policy)) return own;
  const isHeld = [stop?.objects ?? [], stages[0]?.objects ?? []]
    .flat()
    .some((each) => 'suspended' in each && each.suspended);
  if (isHeld) return { level: 'suspended', label: 'Held' };
  if (isBehind(trace) && stop?.state === 'waiting')
    return {
      level: 'pending',
      label: stop.wait?.cause === 'awaiting-merge' ? 'Awaiting merge' : 'On its way',
    };
  if (stop && !trace.automation && stop.name === 'committed')
    return { level: 'unknown', label: 'No automation' };
  if (stop?.state === 'blocked')
    return { level: 'warning', label: isBehind(trace) ? 'Stuck' : 'Blocked' };
  if (obstacle)
    return trace.automation?.suspended
      ? { level: 'suspended', label: 'Held' }
      : { level: 'warning', label: 'Blocked' };
  const last = stages.findLast(({ state }) => state === 'done');
  return last?.name === 'running'
    ? { level: 'healthy', label: 'Running' }
    : { level: 'unknown', label: capitalise(last?.name ?? 'unknown') };
}

export function rateApp({ monitor, object }: Placed<ImagePolicy>, tag?: string): RatedApp {
  const own = traceOf(monitor.current, object);
  return {
    monitor,
    object,
    trace: tag && tag !== own.tag ? traceTag(monitor.current, object, tag) : own,
    health: healthOfTrace(monitor, own),
    sortKey: `${keyOf(object)} ${monitor.name}`,
  };
}

export function appItemOf(
  { caller }: Viewer,
  { monitor, object, trace, health }: RatedApp,
): AppItem {
  const document = documentOf(monitor.current.snapshot, trace);
  const seesGit = trace.automation && caller.sees(monitor.name, trace.automation.source.namespace);
  const stages = document.stages.map((stage) => {
    const objects = stage.objects.filter(({ namespace }) => caller.sees(monitor.name, namespace));
    return objects.length === stage.objects.length
      ? seesGit
        ? stage
        : { ...stage, commitUrl: null }
      : {
          ...stage,
          objects,
          tag: null,
          commit: null,
          commitUrl: null,
          detail: 'This happens in a namespace that you may not see.',
        };
  });
  return {
    ...document,
    stages,
    name: object.name,
    href: appPath(monitor.slug, object),
    health,
    behind: isBehind(trace),
  };
}

export function obstacleOf(
  { caller }: Viewer,
  { monitor, object, trace }: RatedApp,
): string | null {
  return caller.sees(monitor.name, object.repository.namespace) ? trace.obstacle : null;
}

export function appRowOf(viewer: Viewer, rated: RatedApp): AppRow {
  const { cluster, namespace, name, href, health, tag, stages, stoppedAt } = appItemOf(
    viewer,
    rated,
  );
  const front =
    stages.find((stage) => stage.name === stoppedAt) ??
    stages.findLast(({ state }) => state === 'done');
  return {
    id: `${cluster} ${idOf(rated.object)}`,
    cluster,
    namespace,
    name,
    href,
    health,
    tag,
    states: stages.map(({ state }) => state),
    front: front
      ? {
          name: front.name,
          state: front.state,
          at: front.at,
          detail: (!stoppedAt && obstacleOf(viewer, rated)) || front.detail,
        }
      : null,
  };
}

export function appsBehindIn(viewer: Viewer): RatedApp[] {
  return visibleObjects(viewer, 'ImagePolicy')
    .filter(({ monitor, object }) => isBehind(traceOf(monitor.current, object)))
    .map((placed) => rateApp(placed))
    .sort(byHealth);
}

export const appsQuery = pagingQuery.extend({
  cluster: listQuery,
  namespace: listQuery,
  image: z.string().optional(),
  behind: z.stringbool().optional(),
});

export function appsView(viewer: Viewer, query: Query): Paged<AppItem> {
  const { cluster, namespace, image, behind, ...paging } = parseQuery(appsQuery, query);
  const clusters = clustersAdmitted(viewer, cluster);
  const following =
    image && new Set(clusters.flatMap(({ current }) => policiesFollowing(current.snapshot, image)));
  const apps = visibleObjects(viewer, 'ImagePolicy', clusters)
    .filter(
      ({ object }) => admits(namespace, object.namespace) && (!following || following.has(object)),
    )
    .map((placed) => rateApp(placed, image && parseImageRef(image).tag))
    .filter(({ trace }) => behind === undefined || isBehind(trace) === behind);
  const { items, total } = pageOf(apps.sort(byName), paging);
  return { items: items.map((rated) => appItemOf(viewer, rated)), total };
}

export type AppsPage = {
  total: number;
  behind: number;
  showCluster: boolean;
  apps: ListPage<AppRow>;
};

const pageQuery = z.object({
  q: z.string().catch(''),
  show: z.enum(['all', 'behind']).catch('all'),
  page: pageNumberQuery,
});

export function appsPageView(viewer: Viewer, query: Query): AppsPage {
  const { q, show, page } = parseQuery(pageQuery, query);
  const text = q.trim().toLowerCase();
  const apps = visibleObjects(viewer, 'ImagePolicy').map((placed) => rateApp(placed));
  const behind = apps.filter(({ trace }) => isBehind(trace));
  const listed = (show === 'behind' ? behind : apps).filter(({ monitor, object, trace }) =>
    `${keyOf(object)} ${trace.image}:${trace.tag} ${monitor.name}`.toLowerCase().includes(text),
  );
  return {
    total: apps.length,
    behind: behind.length,
    showCluster: visibleClusters(viewer).length > 1,
    apps: listPageOf(listed.sort(byHealth), page, (rated) => appRowOf(viewer, rated)),
  };
}
