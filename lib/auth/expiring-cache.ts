import { LRUCache } from 'lru-cache';

/** If you omit `lifetime`, pass a `ttl` with each entry. An entry with a `ttl` of 0 never expires. */
export function expiringCache<Value extends NonNullable<unknown>>(
  capacity: number,
  lifetime?: number,
): LRUCache<string, Value> {
  return new LRUCache({
    // `max` would allocate the whole capacity up front, and there is a cache for each user.
    maxSize: capacity,
    sizeCalculation: () => 1,
    // Subtract 1 ms, because lru-cache still returns an entry that is exactly `ttl` old.
    ttl: lifetime && lifetime - 1,
    ttlAutopurge: true,
    // The default clock stops while the machine sleeps, which would prolong sessions.
    perf: { now: () => Date.now() },
    ttlResolution: 0,
  });
}
