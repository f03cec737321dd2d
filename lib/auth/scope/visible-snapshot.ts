import { ALL_KINDS, tablesOf } from '@/lib/model/kinds';
import { tableOf, type Objects, type Snapshot } from '@/lib/model/snapshot';
import { cached } from '@/lib/model/tracking/cached';
import { untracked } from '@/lib/model/tracking/reads';
import type { Scope } from './scope';

/** The snapshot without the namespaces that a caller may not see. A table is filtered when it is first read. */
export function visibleSnapshot(snapshot: Snapshot, { seesWholeCluster, sees }: Scope): Snapshot {
  if (seesWholeCluster) return snapshot;

  // Untracked, so that one request sees each table as it was when it first read it.
  const filtered = cached((table: ReturnType<typeof tableOf>) =>
    untracked(
      () =>
        new Map([...table].filter(([, { namespace }]) => sees({ namespace: namespace || null }))),
    ),
  );
  const objects = {} as Objects;
  for (const table of ALL_KINDS.flatMap(tablesOf)) {
    Object.defineProperty(objects, table, {
      enumerable: true,
      get: () => filtered(tableOf(snapshot.objects, table)),
    });
  }
  const { cluster, context, isDump, now } = snapshot;
  // An error can name the API server, or other people's objects.
  const sources = snapshot.sources
    .filter(({ namespace }) => sees({ namespace }))
    .map((source) => ({ ...source, error: null }));
  return { cluster, context, isDump, now, sources, objects };
}
