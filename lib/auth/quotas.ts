// Per-user limits on writes, expensive reads and open streams. They are keyed by user name, never by IP address, since
// a whole team may come through one proxy.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { SECOND } from '@/lib/text/time';
import { RateLimit } from './rate-limit';
import { isRead, tooManyRequests } from './request-guard';

export const STREAM_PATH = '/api/ui/stream';
/** MCP requests use POST, but they never change anything. */
export const MCP_PATH = '/mcp';
const COSTLY_PATHS = /^\/api\/ui\/(log|share|snapshot|savedCapture|dumps\/.*)$/;
const MAX_STREAMS = 2000;
const MAX_STREAMS_PER_USER = 500;
const STREAM_RETRY = 10 * SECOND;

/** Normalises and decodes the path as Next does, so that an unusual spelling cannot avoid a limit. */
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

  /**
   * Counts a request against the user's quota, and throws `RequestRefusedError` if the quota is used up.
   * Without sign-in, `name` is null and everyone shares one quota.
   */
  charge(name: string | null, request: IncomingMessage, response: ServerResponse): void {
    const route = routeOf(request);
    if (route === MCP_PATH)
      return this.take(
        this.mcpRequests,
        name,
        'You have sent too many MCP requests in a short time.',
      );
    if (!isRead(request))
      return this.take(this.writes, name, 'You have requested too many actions in a short time.');
    if (route === STREAM_PATH) this.openStream(name, response);
    else if (COSTLY_PATHS.test(route))
      this.take(
        this.costlyReads,
        name,
        'You have requested too many logs, dumps and snapshots in a short time.',
      );
  }

  private take(limit: RateLimit, name: string | null, message: string): void {
    const wait = limit.take(name ?? '');
    if (wait > 0) throw tooManyRequests(message, wait);
  }

  private openStream(name: string | null, response: ServerResponse): void {
    const isUserAtLimit = name !== null && (this.streams.get(name) ?? 0) >= MAX_STREAMS_PER_USER;
    if (isUserAtLimit || this.streamCount >= MAX_STREAMS)
      throw tooManyRequests('Too many Tagtrail pages are open at once.', STREAM_RETRY);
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
