import { pagedSchema } from '@/lib/features/api-schemas';
import type { SORTS } from '@/lib/features/choices';
import { filterClusters, objectsIn, type InCluster } from '@/lib/features/clusters';
import { requireKnownNamespaces } from '@/lib/features/filter-check';
import { readFiltered } from '@/lib/features/fleet-filter';
import { pathOf } from '@/lib/features/paths';
import { matchesList, listQuery, slicePage, pagingQuery } from '@/lib/features/query';
import { byHealth, byName, addHealthAndSortKey } from '@/lib/features/sorting';
import type { Health } from '@/lib/model/health';
import { policiesOf } from '@/lib/model/links';
import type { Automation } from '@/lib/model/objects';
import type { Paged } from '@/lib/store/statements';
import { formatOptionalTime, SECOND } from '@/lib/text/time';
import { automationSchema, type AutomationItem } from './schema';

export type AutomationWithHealth = InCluster<Automation> & { health: Health; sortKey: string };

export function toAutomationItem({
  cluster,
  object,
  health,
}: Omit<AutomationWithHealth, 'sortKey'>): AutomationItem {
  return {
    cluster: cluster.name,
    namespace: object.namespace,
    name: object.name,
    href: pathOf(cluster.slug, object),
    health,
    suspended: object.suspended,
    intervalSeconds: object.interval === null ? null : object.interval / SECOND,
    lastRunAt: formatOptionalTime(object.lastRunAt),
    lastPushAt: formatOptionalTime(object.lastPush?.at),
    lastPushCommit: object.lastPush?.commit ?? null,
    apps: policiesOf(cluster.snapshot, object).length,
    findingCodes: cluster.findingsOn(object).map(({ code }) => code),
  };
}

function newestFirst(
  timeOf: (automation: Automation) => number | null | undefined,
): (a: AutomationWithHealth, b: AutomationWithHealth) => number {
  return (a, b) => (timeOf(b.object) ?? 0) - (timeOf(a.object) ?? 0) || byName(a, b);
}

export const ORDERS: Record<
  (typeof SORTS)[number],
  (a: AutomationWithHealth, b: AutomationWithHealth) => number
> = {
  health: byHealth,
  name: byName,
  run: newestFirst(({ lastRunAt }) => lastRunAt),
  push: newestFirst(({ lastPush }) => lastPush?.at),
};

export const listAutomations = readFiltered({
  name: 'listAutomations',
  path: '/api/v1/automations',
  summary: 'List the automations, sorted by name',
  input: pagingQuery.extend({ cluster: listQuery, namespace: listQuery }),
  output: pagedSchema(automationSchema),
  run(viewer, { cluster, namespace, ...paging }): Paged<AutomationItem> {
    const clusters = filterClusters(viewer, cluster);
    requireKnownNamespaces(clusters, namespace);
    const automations = objectsIn(clusters, 'ImageUpdateAutomation')
      .filter(({ object }) => matchesList(namespace, object.namespace))
      .map(addHealthAndSortKey);
    const { items, total } = slicePage(automations.sort(byName), paging);
    return { items: items.map(toAutomationItem), total };
  },
});
