import type { TimelineEntry } from '@/lib/store/entry';
import type { Track } from './track';

export type Write = { op: 'put' | 'enrich'; entry: TimelineEntry } | { op: 'remove'; key: string };

/** Writes one object's timeline. Writes are queued, so a failing disk never delays evaluation. */
export class Journal {
  constructor(
    readonly track: Track,
    private readonly write: (write: Write) => void,
  ) {}

  /** Returns `at`, or the time of the previous entry if that is later, so that entries stay in order. */
  clampToLastEntry(at: number): number {
    return Math.max(at, this.track.lastEntryAt);
  }

  add(entry: TimelineEntry): void {
    this.track.fold = null;
    this.track.lastEntryAt = this.clampToLastEntry(entry.at);
    this.update(entry);
  }

  update(entry: TimelineEntry): void {
    this.write({ op: 'put', entry });
  }

  enrich(entry: TimelineEntry): void {
    this.write({ op: 'enrich', entry });
  }

  /**
   * Adds an entry. If the previous entry has the same type and summary, increases that entry's count instead.
   */
  addOrMerge(entry: TimelineEntry, runAt: number | null): void {
    const open = this.track.fold?.entry;
    if (open?.type === entry.type && open.summary === entry.summary) {
      const merged = { ...open, until: entry.at, count: open.count + 1, detail: entry.detail };
      this.update(merged);
      this.track.lastEntryAt = this.clampToLastEntry(entry.at);
      this.track.fold = { entry: merged, earlierUntil: open.until, runAt };
    } else {
      this.add(entry);
      this.track.fold = { entry, earlierUntil: null, runAt };
    }
  }

  /** Removes a run that was recorded as changing nothing, once a later status update shows that it pushed. */
  removeNoOpRun(runAt: number | null): void {
    const { fold } = this.track;
    if (fold?.entry.type !== 'run' || fold.runAt !== runAt) return;
    const { entry, earlierUntil } = fold;
    if (entry.count === 1) this.write({ op: 'remove', key: entry.key });
    else this.update({ ...entry, count: entry.count - 1, until: earlierUntil });
    this.track.fold = null;
  }

  closeStall(at: number): void {
    const { stall } = this.track;
    if (stall) this.update({ ...stall, until: Math.max(at, stall.at) });
    this.track.stall = null;
    this.track.stalledSince = null;
  }

  closeSuspension(at: number): void {
    const { suspension } = this.track;
    if (suspension) this.update({ ...suspension, until: Math.max(at, suspension.at) });
    this.track.suspension = null;
  }
}
