import { expiringCache } from './expiring-cache';

const MAX_KEYS = 10_000;

/** A token bucket for each key: it holds `burst` tokens, and regains one every `interval`. */
export class RateLimit {
  /** The time at which each key's bucket will be full again. */
  private readonly fullAt = expiringCache<number>(MAX_KEYS);

  constructor(
    private readonly burst: number,
    private readonly interval: number,
  ) {}

  /** Takes a token and returns 0, or returns how long to wait for one. */
  take(key: string): number {
    const now = Date.now();
    const refillTime = Math.max((this.fullAt.get(key) ?? 0) - now, 0) + this.interval;
    const wait = refillTime - this.burst * this.interval;
    if (wait > 0) return wait;
    this.fullAt.set(key, now + refillTime, { ttl: refillTime });
    return 0;
  }

  /** Undoes one `take`. */
  giveBack(key: string): void {
    const fullAt = (this.fullAt.get(key) ?? 0) - this.interval;
    const refillTime = fullAt - Date.now();
    if (refillTime > 0) this.fullAt.set(key, fullAt, { ttl: refillTime });
    else this.fullAt.delete(key);
  }
}
