// Per-user limits on writes, expensive reads and open streams. They are keyed by user name, never by IP address, since
// a whole team may come through one proxy.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { SECOND } from '@/lib/text/time';
import { RateLimit } from './rate-limit';
import { isRead, tooManyRequests } from './request-guard';

export const STREAM_PATH = '/api/ui/stream';
/** It takes POSTs, which only read. */
export const MCP_PATH = '/mcp';
const COSTLY_PATHS = /^\/api\/ui\/(log|share|snapshot|savedCapture|dumps\/.*)$/;
const MAX_STREAMS = 2000;
const MAX_STREAMS_PER_USER = 500;
const STREAM_RETRY = 10 * SECOND;

/** The path that Next will route by, however it was spelt. */
function routeOf({ url = '' }: IncomingMessage): string {
  try {
    return decodeURIComponent(new URL(url, 'http://localhost').pathname);
  } catch {
    return url;
  }
}

export class Quotas {
  private readonly writes = new RateLimit(300, SECOND / 2);
  private readonly mcpRequests = new RateLimit(300, SECOND / 5);
  private readonly costlyReads = new RateLimit(120, SECOND / 2);
  private readonly streams = new Map<string | null, number>();
  private streamCount = 0;

  /** Throws `Refused` when the quota is used up. Without sign-in, `name` is null and everyone shares one quota. */
  charge(name: string | null, request: IncomingMessage, response: ServerResponse): void {
    const route = routeOf(request);
    if (route === MCP_PATH) return this.take(this.mcpRequests, name, 'That is too many questions.');
    if (!isRead(request)) return this.take(this.writes, name, 'That is too many actions.');
    if (route === STREAM_PATH) this.openStream(name, response);
    else if (COSTLY_PATHS.test(route))
      this.take(this.costlyReads, name, 'That is too many logs, dumps and snapshots.');
  }

  private take(limit: RateLimit, name: string | null, complaint: string): void {
    const wait = limit.take(name ?? '');
    if (wait > 0) throw tooManyRequests(complaint, wait);
  }

  private openStream(name: string | null, response: ServerResponse): void {
    const isOwnSpent = name !== null && (this.streams.get(name) ?? 0) >= MAX_STREAMS_PER_USER;
    if (isOwnSpent || this.streamCount >= MAX_STREAMS)
      throw tooManyRequests('Too many pages are open.', STREAM_RETRY);
    // A stream that closed during authentication fires no more `close` events, so it would be counted for ever.
    if (response.closed) return;
    this.countStream(name, 1);
    response.once('close', () => this.countStream(name, -1));
  }

  private countStream(name: string | null, change: number): void {
    const own = (this.streams.get(name) ?? 0) + change;
    if (own > 0) this.streams.set(name, own);
    else this.streams.delete(name);
    this.streamCount += change;
  }
}
