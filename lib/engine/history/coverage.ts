import type { EngineStore } from '@/lib/engine/engine-store';
import { createEntry } from '@/lib/store/entry';
import { gapOwner, type TimeRange } from '@/lib/store/history-store';
import type { HistoryBuffer } from './history-buffer';

type Namespace = string | null;

type Scope = {
  /** The value of `watchedUntil` that the previous Tagtrail process saved. */
  storedUntil: number | null;
  watchedUntil: number | null;
  inGap: boolean;
  lastGap: TimeRange;
};

/** Records when Tagtrail was watching automations, and adds a gap entry to the timeline for any other time. */
export class WatchCoverage {
  private readonly scopes = new Map<Namespace, Scope>();

  constructor(
    private readonly history: EngineStore['history'],
    private readonly buffer: HistoryBuffer,
    private readonly cluster: string,
  ) {}

  storedUntil(namespace: Namespace): number | null {
    return this.scope(namespace).storedUntil;
  }

  /**
   * The most recent period in which the namespace was not watched. With no history, the period covers all
   * time before the first watch.
   */
  lastGap(namespace: string): TimeRange {
    return (this.scopes.get(null) ?? this.scope(namespace)).lastGap;
  }

  isInGap(namespace: string): boolean {
    return (this.scopes.get(null) ?? this.scope(namespace)).inGap;
  }

  markWatched(namespace: Namespace, until: number): void {
    const scope = this.scope(namespace);
    if (until <= (scope.watchedUntil ?? 0)) return;
    scope.watchedUntil = until;
    this.buffer.queue(() => this.history.markWatched(this.cluster, namespace, until));
  }

  openGap(namespace: Namespace): void {
    const scope = this.scope(namespace);
    if (scope.inGap) return;
    const since = scope.watchedUntil;
    scope.inGap = true;
    scope.lastGap = { from: since ?? 0, to: Infinity };
    if (since === null) return;
    const gap = {
      ...createEntry('gap', Math.round(since), since, 'Tagtrail was not watching'),
      until: null,
    };
    this.buffer.queue(() => this.history.put(gapOwner(this.cluster, namespace), gap));
  }

  closeGap(namespace: Namespace, at: number): void {
    const scope = this.scope(namespace);
    if ((scope.watchedUntil ?? 0) < at) this.openGap(namespace);
    scope.inGap = false;
    scope.lastGap.to = at;
    this.buffer.queue(() => this.history.closeGaps(this.cluster, namespace, at));
    this.markWatched(namespace, at);
  }

  private scope(namespace: Namespace): Scope {
    let scope = this.scopes.get(namespace);
    if (!scope) {
      const storedUntil = this.history.watched(this.cluster, namespace)?.to ?? null;
      scope = {
        storedUntil,
        watchedUntil: storedUntil,
        inGap: false,
        lastGap: { from: storedUntil ?? 0, to: 0 },
      };
      this.scopes.set(namespace, scope);
    }
    return scope;
  }
}
