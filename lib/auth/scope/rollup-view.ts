// The report's records, as far as a caller may see them and has asked for them.
import { sum } from 'es-toolkit';
import {
  matchesFilter,
  isFiltering,
  type FleetFilter,
  type Placement,
} from '@/lib/model/organisation';
import { gapOwner, type TimeRange } from '@/lib/store/history-store';
import type { ClusterNamespace } from '@/lib/store/places';
import type { ReleaseBlocks, ReleaseCursor } from '@/lib/store/release-blocks';
import {
  ROLLUPS_KEPT_FOR,
  type IncidentPart,
  type Release,
  type RollupStore,
} from '@/lib/store/rollup-store';
import type { IncidentCause, ReleaseSubject } from '@/lib/store/rollup-lookups';
import type { Paging } from '@/lib/store/statements';
import type { Store } from '@/lib/store/store';
import { MINUTE } from '@/lib/text/time';
import type { ScopeOf } from './scope';

/** A restart leaves a gap of a few seconds, which is not worth reporting. */
const MIN_GAP = MINUTE;

/** A time in which a cluster, or one namespace of it, was not watched. */
export type UnwatchedPeriod = ClusterNamespace & TimeRange;

/** Steps through the visible releases of a day. */
export class ReleaseReader<Group> {
  /** The times of the current release. */
  times!: ReleaseCursor;

  constructor(
    private readonly blocks: ReleaseBlocks,
    private readonly groups: CacheById<Group>,
  ) {}

  /** The range must lie within one UTC day. Read it to the end before awaiting anything. */
  open(day: TimeRange): void {
    this.times = this.blocks.read(day);
  }

  /** Moves to the next release and returns its group, or null at the end of the day. */
  next(): Group | null {
    while (this.times.next()) {
      const group = this.groups.get(this.times.subject);
      if (group !== null) return group;
    }
    return null;
  }
}

export type RollupView = {
  /** `toGroup` is called once for each subject, and the reader returns its result for each of that subject's releases. */
  releaseReader<Group>(toGroup: (subject: ReleaseSubject) => Group): ReleaseReader<Group>;
  /**
   * Runs a calculation over this view, unless an equal view is already running the one with this key. Only the views
   * of callers who see all of a cluster or none of it are known to be equal.
   */
  shareCalculation<Result>(key: string, calculate: () => Promise<Result>): Promise<Result>;
  /** One page of releases, newest first. */
  releases(range: TimeRange, paging: Paging): Release[];
  countReleases(range: TimeRange): number;
  /** Whether any release is kept, which is much cheaper to tell than how many. */
  hasReleases(): boolean;
  /**
   * The visible parts of each incident of which the first opened in a range. `toGroup` is called once for each
   * different cause. Incidents come in batches of about a day.
   */
  incidents<Group>(
    range: TimeRange,
    toGroup: (cause: IncidentCause) => Group,
  ): Iterable<IncidentPart<Group>[][]>;
  unwatched(range: TimeRange, now: number): UnwatchedPeriod[];
};

/** Remembers the answer for each row id. It is asked millions of times, and an array is faster than a map. */
class CacheById<Value> {
  private readonly known: (Value | null | undefined)[] = [];

  constructor(private readonly load: (id: number) => Value | null) {}

  get(id: number): Value | null {
    const value = this.known[id];
    return value === undefined ? (this.known[id] = this.load(id)) : value;
  }
}

const running = new WeakMap<RollupStore, Map<string, Promise<unknown>>>();

export function createRollupView(
  { rollups, history }: Store,
  scopeOf: ScopeOf,
  fleetFilter: FleetFilter,
): RollupView {
  const sees = (place: ClusterNamespace): boolean =>
    scopeOf(place.cluster).sees({ namespace: place.namespace });
  const isShown = (cluster: string, placement: Placement): boolean =>
    matchesFilter(fleetFilter, [placement]) &&
    [null, ...placement.from].every((namespace) => sees({ cluster, namespace }));
  const visibleSubject = (id: number): ReleaseSubject | null => {
    const subject = rollups.lookups.subject(id);
    if (!subject || !sees(subject)) return null;
    const placements = subject.placements.filter((each) => isShown(subject.cluster, each));
    return placements.length > 0 || !isFiltering(fleetFilter) ? { ...subject, placements } : null;
  };
  const visibleCause = (id: number): IncidentCause | null => {
    const found = rollups.lookups.cause(id);
    return found && isShown(found.cluster, found.cause) ? found.cause : null;
  };
  const remembered = <Row, Group>(
    find: (id: number) => Row | null,
    toGroup: (row: Row, id: number) => Group,
  ): CacheById<Group> => {
    rollups.lookups.refresh();
    return new CacheById((id) => {
      const row = find(id);
      return row && toGroup(row, id);
    });
  };
  /** Returns a function that lists the subject's id for each visible release of a day. */
  const subjectLister = (): ((day: TimeRange) => number[]) => {
    const reader = new ReleaseReader(
      rollups.blocks,
      remembered(visibleSubject, (_, id) => id),
    );
    return (day) => {
      const subjects: number[] = [];
      reader.open(day);
      for (let id = reader.next(); id !== null; id = reader.next()) subjects.push(id);
      return subjects;
    };
  };
  return {
    releaseReader: (toGroup) =>
      new ReleaseReader(rollups.blocks, remembered(visibleSubject, toGroup)),
    shareCalculation<Result>(key: string, calculate: () => Promise<Result>) {
      const clusters = rollups.lookups
        .clusters()
        .filter((cluster) => sees({ cluster, namespace: null }));
      if (!clusters.every((cluster) => scopeOf(cluster).seesWholeCluster)) return calculate();
      const calculations = running.get(rollups) ?? new Map<string, Promise<unknown>>();
      const id = JSON.stringify([key, fleetFilter, clusters]);
      const result = calculations.get(id) ?? calculate().finally(() => calculations.delete(id));
      running.set(rollups, calculations.set(id, result));
      return result as Promise<Result>;
    },
    releases(range, { limit, offset }) {
      const subjectsOn = subjectLister();
      const page: Release[] = [];
      let skipped = 0;
      for (const day of rollups.blocks.daysIn(range).reverse()) {
        if (page.length >= limit) break;
        const subjects = subjectsOn(day);
        const paging = { limit: limit - page.length, offset: Math.max(offset - skipped, 0) };
        skipped += subjects.length;
        if (subjects.length <= paging.offset) continue;
        for (const { subject: id, ...release } of rollups.releases(day, subjects, paging)) {
          const subject = visibleSubject(id);
          if (subject) page.push({ ...subject, ...release });
        }
      }
      return page;
    },
    countReleases(range) {
      const subjectsOn = subjectLister();
      const counts = isFiltering(fleetFilter)
        ? rollups.blocks.daysIn(range).map((day) => subjectsOn(day).length)
        : rollups
            .releaseCounts(range)
            .filter(sees)
            .map(({ total }) => total);
      return sum(counts);
    },
    hasReleases() {
      rollups.lookups.refresh();
      return rollups.lookups.subjectIds().some((id) => visibleSubject(id) !== null);
    },
    *incidents<Group>(range: TimeRange, toGroup: (cause: IncidentCause) => Group) {
      const groups = remembered(visibleCause, (cause) => ({ group: toGroup(cause) }));
      for (const batch of rollups.incidents(range)) {
        const incidents: IncidentPart<Group>[][] = [];
        for (const parts of batch) {
          const visible: IncidentPart<Group>[] = [];
          let openedAt = Infinity;
          for (const { cause, times } of parts) {
            const found = groups.get(cause);
            if (found === null) continue;
            visible.push({ cause: found.group, times });
            openedAt = Math.min(openedAt, times.openedAt);
          }
          if (openedAt >= range.from && openedAt < range.to) incidents.push(visible);
        }
        yield incidents;
      }
    },
    unwatched: (range, now) =>
      rollups
        .watchedSince()
        .filter(sees)
        .flatMap(({ since, ...place }) => {
          const gaps = history
            .spans(gapOwner(place.cluster, place.namespace), range)
            .map(({ at, until }) => ({ from: at, to: until ?? now }));
          return [
            {
              from: 0,
              to: Math.max(
                since,
                rollups.keptFrom(isFiltering(fleetFilter)),
                now - ROLLUPS_KEPT_FOR,
              ),
            },
            ...gaps,
          ]
            .map(({ from, to }) => ({
              ...place,
              from: Math.max(from, range.from),
              to: Math.min(to, range.to),
            }))
            .filter(({ from, to }) => to - from >= MIN_GAP);
        }),
  };
}
