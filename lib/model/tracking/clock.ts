import { SECOND } from '@/lib/text/time';
import { isTracking, Signal } from './reads';

/**
 * A clock that tracks who depends on it. A computation that calls `read` is rerun on every tick. One that
 * calls `hasPassed` is rerun only when its deadline passes.
 */
export class Clock {
  private tickedAt: number;
  private readonly tickSignal = new Signal(null);
  /** One signal for each second that contains a pending deadline, keyed by epoch second. */
  private readonly deadlines = new Map<number, Signal>();

  constructor(public time: number) {
    this.tickedAt = time;
  }

  read(): number {
    this.tickSignal.get();
    return this.time;
  }

  hasPassed(deadline: number): boolean {
    if (this.time > deadline) return true;
    if (!isTracking() || deadline === Infinity) return false;
    const second = Math.floor(deadline / SECOND);
    if (!this.deadlines.has(second)) this.deadlines.set(second, new Signal(null));
    this.deadlines.get(second)?.get();
    return false;
  }

  tick(): void {
    if (this.time === this.tickedAt) return;
    this.tickedAt = this.time;
    this.tickSignal.touch();
    for (const [second, waiting] of this.deadlines) {
      if (second * SECOND >= this.time) continue;
      this.deadlines.delete(second);
      waiting.touch();
    }
  }
}
