import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { notFound } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { pagedSchema } from '@/lib/features/api-schemas';
import { clusterNamed, isKindUnreadable } from '@/lib/features/clusters';
import { read } from '@/lib/features/operation';
import { addressQuery, pagingQuery, type ObjectAddress } from '@/lib/features/query';
import { findControllerForSubject, controllersNamed } from '@/lib/model/controllers';
import { commitUrl } from '@/lib/model/git-links';
import type { Ref } from '@/lib/model/identity';
import { gitSourceOf } from '@/lib/model/links';
import { find } from '@/lib/model/snapshot';
import type { TimelineEntry } from '@/lib/store/entry';
import type { TimeRange } from '@/lib/store/history-store';
import type { Paged, Paging } from '@/lib/store/statements';
import { formatOptionalTime, formatTime, latest } from '@/lib/text/time';
import { entrySchema, type TimelineItem } from './schema';
import { timeQuery } from './time-range';

const KIND = 'ImageUpdateAutomation';

function toTimelineItem({
  key,
  at,
  type,
  summary,
  count,
  until,
  detail,
}: TimelineEntry): TimelineItem {
  return {
    id: key,
    at: formatTime(at),
    type,
    summary,
    count,
    until: formatOptionalTime(until),
    ...detail,
  };
}

/**
 * There is no history before `recordedFrom`, because Tagtrail was not running yet or has deleted the older
 * entries.
 */
export type Timeline = TimeRange & Paged<TimelineItem> & { recordedFrom: number };

export function buildTimeline(
  viewer: Viewer,
  { cluster, namespace }: { cluster: string; namespace: string },
  range: TimeRange,
  { items, total }: Paged<TimelineEntry>,
): Timeline {
  const now = viewer.now();
  const firstWatched = viewer.history.watchedFrom(cluster, namespace) ?? now;
  return {
    ...range,
    recordedFrom: Math.max(firstWatched, now - viewer.server.retention),
    items: items.map(toTimelineItem),
    total,
  };
}

export function withCommitLinks(
  { snapshot }: ClusterView,
  ref: Ref,
  items: TimelineItem[],
): TimelineItem[] {
  const automation = find(snapshot, KIND, ref);
  const source = automation && gitSourceOf(snapshot, automation);
  if (!source) return items;
  return items.map((item) => {
    const url = item.commit && commitUrl(source, item.commit);
    return url ? { ...item, commitUrl: url } : item;
  });
}

export function readTimelineEntries(
  { history }: Viewer,
  cluster: ClusterView,
  ref: Ref,
  query: TimeRange & Paging,
): Paged<TimelineEntry> {
  const key = { cluster: cluster.name, kind: KIND, namespace: ref.namespace, name: ref.name };
  const { snapshot } = cluster;

  const automation = find(snapshot, KIND, ref);
  // Include the restarts of image-reflector-controller. A restart empties its tag database, which can change
  // the tag that a policy selects.
  const controllers = [
    findControllerForSubject(snapshot, key),
    ...controllersNamed(snapshot, 'image-reflector-controller'),
  ]
    .filter((controller) => controller !== null)

    .map(({ kind, namespace, name }) => ({ cluster: cluster.name, kind, namespace, name }));
  const sharedFrom =
    latest([automation?.createdAt, history.watchedFrom(cluster.name, ref.namespace)]) ?? 0;
  return history.timeline(key, { ...query, sharedFrom, controllers });
}

/**
 * Returns an automation's cluster. Throws a 404 unless the automation exists, has recorded history, or may
 * exist in a namespace that cannot be read now.
 */
export function locateAutomation(viewer: Viewer, address: ObjectAddress): ClusterView {
  const { namespace, name } = address;
  const cluster = clusterNamed(viewer, address.cluster);
  const isKnown =
    find(cluster.snapshot, KIND, address) ??
    viewer.history.hasObject({ cluster: cluster.name, kind: KIND, namespace, name });
  if (isKnown || isKindUnreadable(cluster, KIND, namespace)) return cluster;
  throw notFound(`There is no automation ${namespace}/${name} on ${cluster.name}.`);
}

export const getTimeline = read({
  name: 'getTimeline',
  path: '/api/v1/clusters/{cluster}/automations/{namespace}/{name}/timeline',
  summary: "List an automation's history, newest first",
  input: pagingQuery
    .extend({
      ...addressQuery.shape,
      from: timeQuery.default(0),
      to: timeQuery.default(Number.MAX_SAFE_INTEGER),
    })
    .refine(({ from, to }) => from <= to, {
      path: ['from'],
      message: 'must not be later than "to"',
    }),
  output: pagedSchema(entrySchema),
  run(viewer, { from, to, limit, offset, ...address }): Paged<Omit<TimelineItem, 'spans'>> {
    const cluster = locateAutomation(viewer, address);
    const { items, total } = readTimelineEntries(viewer, cluster, address, {
      from,
      to,
      limit,
      offset,
    });
    const linked = withCommitLinks(cluster, address, items.map(toTimelineItem));
    return { items: linked.map((item) => ({ ...item, spans: undefined })), total };
  },
});
