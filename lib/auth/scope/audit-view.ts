import type { AuditFilter, AuditSearch } from '@/lib/store/audit-queries';
import type { AuditRecord } from '@/lib/store/audit-store';
import type { Paged, Paging } from '@/lib/store/statements';
import type { Store } from '@/lib/store/store';
import type { ScopeOf } from './scope';

/** `isFollowed` while Tagtrail still waits for the outcome. */
export type VisibleRecord = Omit<AuditRecord, 'following'> & { isFollowed: boolean };

export type AuditView = {
  get(id: number): VisibleRecord | null;
  /** Newest first. */
  page(paging: Paging): Paged<VisibleRecord>;
  /** Returns a function that reads a page of the matching records, newest first. */
  search(search: AuditSearch): Promise<(paging: Paging) => Paged<VisibleRecord>>;
  /** The newest thousand records of a time. `objects` limits them to these, each as its `idOf`. */
  between(cluster: string, from: number, to: number, objects?: readonly string[]): VisibleRecord[];
};

/** `objectsInFocus` gives undefined when all are. */
export function createAuditView(
  { audit }: Store,
  scopeOf: ScopeOf,
  filteredObjects: () => string[] | undefined,
): AuditView {
  const shown = (records: AuditRecord[]): VisibleRecord[] =>
    records.flatMap(({ following, reason, detail, ...record }) => {
      const scope = scopeOf(record.cluster);
      if (!scope.sees({ namespace: record.namespace || null })) return [];
      return [
        {
          ...record,
          reason: reason && scope.text(reason),
          detail: scope.text(detail),
          isFollowed: following !== null,
        },
      ];
    });
  const shownPage = ({ items, total }: Paged<AuditRecord>): Paged<VisibleRecord> => ({
    items: shown(items),
    total,
  });
  const filter = (): AuditFilter => {
    const places = audit.places().filter((place) => scopeOf(place.cluster).sees(place));
    const mayQuoteOthers = places.every(({ cluster }) => scopeOf(cluster).seesWholeCluster);
    return { places, mayQuoteOthers, objects: filteredObjects() };
  };
  return {
    get: (id) => shown([audit.get(id) ?? []].flat())[0] ?? null,
    page: (paging) => shownPage(audit.page({ ...filter(), ...paging })),
    async search(search) {
      const read = await audit.search({ ...filter(), search });
      return (paging) => shownPage(read(paging));
    },
    between: (...query) => shown(audit.between(...query)),
  };
}
