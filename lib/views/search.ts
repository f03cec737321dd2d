import { z } from 'zod';
import { ALL_FLUX_KINDS, FLUX_KINDS } from '@/lib/flux/kinds';
import { keyOf, type FluxObject } from '@/lib/flux/model';
import { byHealth, rate } from './automation-list';
import type { Health } from './levels';
import { objectsOnChain } from './objects';
import { pathOf } from './paths';
import { parseQuery, visibleClusters, type Query, type Viewer } from './viewer';

const RESULTS_PER_KIND = 6;

export type SearchResult = {
  id: string;
  group: string;
  label: string;
  match: string;
  health: Health;
  href: string;
};

/** Beside its name, what people know an object by. */
function aliasesOf(object: FluxObject): string[] {
  switch (object.kind) {
    case 'ImageUpdateAutomation':
      return object.lastPush ? [object.lastPush.commit] : [];
    case 'ImagePolicy':
      return object.selected ? [`${object.selected.name}:${object.selected.tag}`] : [];
    case 'ImageRepository':
      return [
        object.image,
        ...(object.lastScan?.latestTags ?? []).map((tag) => `${object.image}:${tag}`),
      ];
    case 'GitRepository':
      return [object.url, object.artifact?.revision ?? ''];
    default:
      return [];
  }
}

export function searchView(viewer: Viewer, query: Query): SearchResult[] {
  const text = parseQuery(z.object({ q: z.string().catch('') }), query)
    .q.trim()
    .toLowerCase();
  const contains = (word: string): boolean => word.toLowerCase().includes(text);
  const showCluster = visibleClusters(viewer).length > 1;
  return (text ? ALL_FLUX_KINDS : (['ImageUpdateAutomation'] as const)).flatMap((kind) =>
    objectsOnChain(viewer, kind)
      .filter(({ object }) => contains(keyOf(object)) || aliasesOf(object).some(contains))
      .map(rate)
      .sort(byHealth)
      .slice(0, RESULTS_PER_KIND)
      .map(({ monitor, object, health, sortKey }) => ({
        id: `${kind} ${sortKey}`,
        group: FLUX_KINDS[kind].nouns,
        label: showCluster ? `${keyOf(object)} on ${monitor.name}` : keyOf(object),
        match: (text && aliasesOf(object).find(contains)) || '',
        health,
        href: pathOf(monitor.slug, object),
      })),
  );
}
