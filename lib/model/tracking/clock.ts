import { SECOND } from '@/lib/text/time';
import { isTracking, Signal } from './reads';

/** A time that moves on. Whoever reads it runs again at each tick; whoever asks about a deadline, only once that passes. */
export class Clock {
  private tickedAt: number;
  private readonly tickSignal = new Signal(null);
  /** By the second that they fall in. */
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
