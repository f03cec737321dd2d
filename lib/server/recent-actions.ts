// Caches the result of each action, for a page that lost the response or sends the same request twice.
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { ActionResult } from '@/lib/auth/scope/audited';
import { HOUR } from '@/lib/text/time';

/** The page generates the request id at random, so no other page can look up the result. */
const requestIdSchema = z.string().regex(/^[\w-]{20,64}$/);

export class RecentActions {
  private readonly results = new LRUCache<string, Promise<ActionResult>>({ max: 1000, ttl: HOUR });

  once(requestId: unknown, act: () => Promise<ActionResult>): Promise<ActionResult> {
    const id = requestIdSchema.safeParse(requestId).data;
    const result = (id && this.results.get(id)) || act();
    if (id) this.results.set(id, result);
    return result;
  }

  /** Returns the action's result, or null if no request with this id has arrived. */
  async resultOf(requestId: unknown): Promise<ActionResult | null> {
    return (await this.results.get(requestIdSchema.safeParse(requestId).data ?? '')) ?? null;
  }
}
