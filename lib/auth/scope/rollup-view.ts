// The report's records, as far as a caller may see them and has asked for them.
import { isInFocus, isNarrowed, type Focus, type Placement } from '@/lib/model/organisation';
import { gapOwner, type TimeRange } from '@/lib/store/history-store';
import type { Place } from '@/lib/store/places';
import type { ReleaseCursor } from '@/lib/store/release-blocks';
import {
  ROLLUPS_KEPT_FOR,
  type IncidentCause,
  type IncidentPart,
  type Release,
  type ReleaseSubject,
} from '@/lib/store/rollup-store';
import type { Paging } from '@/lib/store/statements';
import type { Store } from '@/lib/store/store';
import { MINUTE } from '@/lib/text/time';
import type { ScopeOf } from './scope';

/** A restart leaves a gap of a few seconds, which is not worth reporting. */
const LEAST_GAP = MINUTE;

/** A time in which a cluster, or one namespace of it, was not watched. */
export type Unwatched = Place & TimeRange;

/** Visits the releases of a range that lies within one UTC day. */
export type ReleaseScanner<Group> = (
  day: TimeRange,
  visit: (group: Group, release: ReleaseCursor) => void,
) => void;

export type RollupView = {
  /** `toGroup` is called once for each subject, and its result is passed to the visitor with each of its releases. */
  releaseScanner<Group>(toGroup: (subject: ReleaseSubject) => Group): ReleaseScanner<Group>;
  /** One page of releases, newest first. */
  releases(range: TimeRange, paging: Paging): Release[];
  countReleases(range: TimeRange): number;
  /** Whether any release is kept, which is much cheaper to tell than how many. */
  hasReleases(): boolean;
  /**
   * The visible parts of each incident of which the first opened in a range. `toGroup` is called once for each
   * different cause. An incident with no such parts gives an empty list, so that a reader can pause after it.
   */
  incidents<Group>(
    range: TimeRange,
    toGroup: (cause: IncidentCause) => Group,
  ): Iterable<IncidentPart<Group>[]>;
  unwatched(range: TimeRange, now: number): Unwatched[];
};

/** Remembers the answer for each row id. */
function memoised<Value>(load: (id: number) => Value | null): (id: number) => Value | null {
  const known = new Map<number, Value | null>();
  return (id) => {
    let value = known.get(id);
    if (value === undefined) known.set(id, (value = load(id)));
    return value;
  };
}

export function rollupViewOf(
  { rollups, history }: Store,
  scopeOf: ScopeOf,
  focus: Focus,
): RollupView {
  const sees = (place: Place): boolean =>
    scopeOf(place.cluster).sees({ namespace: place.namespace });
  const isShown = (cluster: string, placement: Placement): boolean =>
    isInFocus(focus, [placement]) &&
    [null, ...placement.from].every((namespace) => sees({ cluster, namespace }));
  const visibleSubject = (id: number): ReleaseSubject | null => {
    const subject = rollups.subject(id);
    if (!subject || !sees(subject)) return null;
    const placements = subject.placements.filter((each) => isShown(subject.cluster, each));
    return placements.length > 0 || !isNarrowed(focus) ? { ...subject, placements } : null;
  };
  const visibleCause = (id: number): IncidentCause | null => {
    const found = rollups.cause(id);
    return found && isShown(found.cluster, found.cause) ? found.cause : null;
  };
  /** The subject's id for each visible release of a day. */
  const subjectLister = (): ((day: TimeRange) => number[]) => {
    const isVisible = memoised((id) => visibleSubject(id) !== null);
    return (day) => {
      const subjects: number[] = [];
      rollups.blocks.scan(day, ({ subject }) => {
        if (isVisible(subject)) subjects.push(subject);
      });
      return subjects;
    };
  };
  return {
    releaseScanner(toGroup) {
      const groupOf = memoised((id) => {
        const subject = visibleSubject(id);
        return subject && toGroup(subject);
      });
      return (day, visit) =>
        rollups.blocks.scan(day, (release) => {
          const group = groupOf(release.subject);
          if (group !== null) visit(group, release);
        });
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
      const counts = isNarrowed(focus)
        ? rollups.blocks.daysIn(range).map((day) => subjectsOn(day).length)
        : rollups
            .releaseCounts(range)
            .filter(sees)
            .map(({ total }) => total);
      return counts.reduce((sum, count) => sum + count, 0);
    },
    hasReleases: () => rollups.subjectIds().some((id) => visibleSubject(id) !== null),
    *incidents(range, toGroup) {
      const groupOf = memoised((id) => {
        const cause = visibleCause(id);
        return cause && toGroup(cause);
      });
      for (const parts of rollups.incidents(range)) {
        const visible = [];
        let openedAt = Infinity;
        for (const { cause, times } of parts) {
          const group = groupOf(cause);
          if (group === null) continue;
          visible.push({ cause: group, times });
          openedAt = Math.min(openedAt, times.openedAt);
        }
        yield openedAt >= range.from && openedAt < range.to ? visible : [];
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
              to: Math.max(since, rollups.keptFrom(isNarrowed(focus)), now - ROLLUPS_KEPT_FOR),
            },
            ...gaps,
          ]
            .map(({ from, to }) => ({
              ...place,
              from: Math.max(from, range.from),
              to: Math.min(to, range.to),
            }))
            .filter(({ from, to }) => to - from >= LEAST_GAP);
        }),
  };
}
