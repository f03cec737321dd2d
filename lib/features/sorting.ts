import { LEVELS, type Health } from '@/lib/model/health';
import { keyOf } from '@/lib/model/objects';
import type { InCluster } from './clusters';

export function addHealthAndSortKey<P extends InCluster>(
  located: P,
): P & { health: Health; sortKey: string } {
  const { cluster, object } = located;
  return {
    health: cluster.healthOf(object),
    sortKey: `${keyOf(object)} ${cluster.name}`,
    ...located,
  };
}

export function byName(a: { sortKey: string }, b: { sortKey: string }): number {
  return a.sortKey < b.sortKey ? -1 : 1;
}

export function byHealth(
  a: { health: Health; sortKey: string },
  b: { health: Health; sortKey: string },
): number {
  return LEVELS.indexOf(a.health.level) - LEVELS.indexOf(b.health.level) || byName(a, b);
}
