import type { ObjectKey } from '@/lib/model/finding';
import type { TimelineEntry } from '@/lib/store/entry';
import type { HistoryStore } from '@/lib/store/history-store';
import type { SeriesStore } from '@/lib/store/series-store';
import type { Store } from '@/lib/store/store';
import { HIDDEN, plain, visiblePart } from '@/lib/text/spans';
import type { Scope, ScopeOf } from './scope';

// Timelines and metrics from the store. An object that the caller may not see has none.

/** Filters an entry's spans for the caller, and rebuilds its plain strings from what is left. */
function visibleEntry(entry: TimelineEntry, scope: Scope): TimelineEntry {
  const { spans } = entry.detail;
  if (!spans) return entry;
  const summary = visiblePart(spans.summary, scope.sees) ?? HIDDEN;
  const message = (spans.message && visiblePart(spans.message, scope.sees)) ?? undefined;
  return {
    ...entry,
    summary: plain(summary),
    detail: { ...entry.detail, message: message && plain(message), spans: { summary, message } },
  };
}

export type HistoryView = Pick<HistoryStore, 'hasObject' | 'timeline' | 'spans' | 'newest'> & {
  /** When Tagtrail first watched a namespace. */
  watchedFrom(cluster: string, namespace: string): number | null;
  series: SeriesStore['read'];
};

export function createHistoryView({ history, series }: Store, scopeOf: ScopeOf): HistoryView {
  // The gaps of a whole cluster are kept under the empty namespace.
  const sees = ({ cluster, namespace }: Pick<ObjectKey, 'cluster' | 'namespace'>): boolean =>
    scopeOf(cluster).sees({ namespace: namespace || null });
  const shown = ({ cluster }: ObjectKey, entries: TimelineEntry[]): TimelineEntry[] =>
    entries.map((entry) => visibleEntry(entry, scopeOf(cluster)));
  return {
    hasObject: (key) => sees(key) && history.hasObject(key),
    timeline(key, query) {
      if (!sees(key)) return { items: [], total: 0 };
      const { items, total } = history.timeline(key, {
        ...query,
        controllers: query.controllers?.filter(sees),
      });
      return { items: shown(key, items), total };
    },
    spans: (key, range) => (sees(key) ? history.spans(key, range) : []),
    newest: (key, type, limit) => (sees(key) ? shown(key, history.newest(key, type, limit)) : []),
    watchedFrom: (cluster, namespace) =>
      sees({ cluster, namespace }) ? (history.watched(cluster, namespace)?.from ?? null) : null,
    series: (cluster, owner, ...rest) =>
      sees({ cluster, namespace: owner.namespace }) ? series.read(cluster, owner, ...rest) : [],
  };
}
