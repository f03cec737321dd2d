// Suspends and resumes a cluster's objects to match the stored freezes, and resumes objects whose timed
// suspension has expired.
import pLimit from 'p-limit';
import {
  findWantedHolds,
  matchesHolds,
  hasFreezeEnded,
  findFreezeRecordsCovering,
} from '@/lib/analysis/fleet/freezes';
import { trustedCaller } from '@/lib/auth/caller';
import { rejectedResult } from '@/lib/auth/scope/audited';
import type { Services } from '@/lib/auth/scope/services';
import { createViewer } from '@/lib/auth/scope/viewer';
import type { Monitor } from '@/lib/engine/monitor';
import { SUSPENDABLE_KINDS } from '@/lib/features/actions/eligibility';
import { enforceHolds, explainEnforcement } from '@/lib/features/holds/enforce';
import { isInScope, type FreezeRecord } from '@/lib/model/holds';
import { indexBy } from '@/lib/model/index-by';
import { WRITER_KINDS } from '@/lib/model/kinds';
import { idOf, keyOf, type FluxObject } from '@/lib/model/objects';
import { all, isLive, objectOf } from '@/lib/model/snapshot';
import { MINUTE, SECOND } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';

const CONCURRENT_PATCHES = 8;
/** Changes that arrive within this many milliseconds are handled together. */
const WAKE_DELAY = 100;
/** The delay before a failed patch is retried. It doubles after each failure. */
const FIRST_RETRY_DELAY = 5 * SECOND;
const MAX_RETRY_DELAY = 5 * MINUTE;
/**
 * A freeze is kept for this long after it ends, because the watch may not yet show an object that was
 * suspended just before the end.
 */
const WATCH_LAG = 30 * SECOND;
/** How long to wait after startup for the markers, which show which automation writes to which environment. */
const MARKER_WAIT = MINUTE;

const withTimedHolds = indexBy(SUSPENDABLE_KINDS, ({ suspension, freezes }) =>
  suspension?.until || freezes.length > 0 ? ['timed'] : [],
);

type Attempt = { goal: string; count: number; retryAt: number };

export class HoldKeeper {
  /**
   * The patch attempts for each object. The watch replaces an object when its spec or annotations change,
   * which resets its attempts.
   */
  private readonly attempts = new WeakMap<FluxObject, Attempt>();
  private running: Promise<void> | null = null;
  private timer: NodeJS.Timeout | undefined;
  private waitsForMarkersUntil: number | null = null;
  private isStopped = false;

  constructor(
    private readonly services: Services,
    private readonly monitor: Monitor,
  ) {}

  /** Schedules a `run`, because the cluster or the stored freezes have changed. */
  wake(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.run();
    }, WAKE_DELAY).unref();
  }

  stop(): void {
    this.isStopped = true;
  }

  /**
   * Suspends and resumes objects so that they match the stored freezes and the end times of suspensions. If
   * that work is already in progress, waits for it instead. Never rejects.
   */
  run(): Promise<void> {
    const { log } = this.services;
    return (this.running ??= this.reconcileHolds()
      .catch((err: unknown) =>
        log.error(
          { err, cluster: this.monitor.name },
          'Could not apply the freezes and suspensions',
        ),
      )
      .finally(() => (this.running = null)));
  }

  private get now(): number {
    return this.monitor.connection.api.now();
  }

  private get isActive(): boolean {
    const { isReady, isIdentified } = this.monitor;
    return isReady && isIdentified && !this.isStopped && !this.services.settings.readOnly;
  }

  private async reconcileHolds(): Promise<void> {
    if (!this.isActive || this.isWaitingForMarkers()) return;
    const { snapshot, freezes = [] } = this.monitor.current;
    const finished = freezes.filter(
      (record) => hasFreezeEnded(snapshot, record) && this.now > record.until + WATCH_LAG,
    );
    const writers =
      freezes.length > 0 ? WRITER_KINDS.flatMap((kind): FluxObject[] => all(snapshot, kind)) : [];
    const objects = new Set([...withTimedHolds(snapshot, 'timed'), ...writers]);
    const outdated = [...objects].filter(
      (object) => !matchesHolds(object, findWantedHolds(this.monitor.current, object)),
    );
    await pLimit(CONCURRENT_PATCHES).map(outdated, (object) => this.enforce(object));
    if (this.isActive) this.deleteFinishedFreezes(finished);
  }

  /**
   * Until the markers are read, every automation appears to write all the apps in its namespace, so a freeze
   * could suspend too many.
   */
  private isWaitingForMarkers(): boolean {
    this.waitsForMarkersUntil ??= this.now + MARKER_WAIT;
    if (!this.monitor.library?.isSettling) this.waitsForMarkersUntil = 0;
    return this.now < this.waitsForMarkersUntil;
  }

  private async enforce(listed: FluxObject): Promise<void> {
    const { monitor, services } = this;
    const context = monitor.current;
    // Look the object up again, because it may have changed while earlier objects were being patched.
    const object = objectOf(context.snapshot, { object: listed });
    if (!object || object.deleting || !this.isActive || !isLive(context.snapshot, object)) return;
    const wanted = findWantedHolds(context, object);
    if (matchesHolds(object, wanted) || !this.startAttempt(object, JSON.stringify(wanted))) return;

    const step = explainEnforcement(object, wanted, findFreezeRecordsCovering(context, object));
    const viewer = createViewer(
      services,
      trustedCaller(() => step.actor),
    );
    const { error } = await enforceHolds(viewer, monitor.name, object, step).catch(
      (thrown: unknown) => rejectedResult(messageOf(thrown)),
    );
    if (!error) return void monitor.holdFailures.delete(idOf(object));
    monitor.holdFailures.set(idOf(object), error);
    services.log.warn(
      { cluster: monitor.name },
      `Could not ${step.action} ${keyOf(object)}: ${error}`,
    );
  }

  /** Returns false if the same change was tried too recently. */
  private startAttempt(object: FluxObject, goal: string): boolean {
    const earlier = this.attempts.get(object);
    const { count, retryAt } = earlier?.goal === goal ? earlier : { count: 0, retryAt: 0 };
    if (this.now < retryAt) return false;
    const delay = Math.min(FIRST_RETRY_DELAY * 2 ** count, MAX_RETRY_DELAY);
    this.attempts.set(object, { goal, count: count + 1, retryAt: this.now + delay });
    return true;
  }

  /** Deletes each ended freeze from the store once no object has its annotation any more. */
  private deleteFinishedFreezes(finished: FreezeRecord[]): void {
    const {
      name,
      current: { snapshot },
    } = this.monitor;
    for (const record of finished) {
      const isReadable = snapshot.sources.every(
        ({ kind, state }) => kind !== record.scope.kind || state === 'live' || state === 'absent',
      );
      const isStillApplied = withTimedHolds(snapshot, 'timed').some(
        (object) =>
          isInScope(record.scope, object) && object.freezes.some(({ id }) => id === record.id),
      );
      if (isReadable && !isStillApplied) this.services.store.freezes.remove(name, record);
    }
  }
}
