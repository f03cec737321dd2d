// Limits how fast invalid tokens can be tried. Behind a proxy, many clients can look like one, so
// nobody is refused for earlier failures. Instead, reviews are paced and clients take turns.
import type { IncomingMessage } from 'node:http';
import { SECOND } from '@/lib/text/time';
import { FairQueue } from './fair-queue';
import { RateLimit } from './rate-limit';
import { tooManyRequests, type RequestRefusedError } from './request-guard';

const BURST = 30;
const INTERVAL = SECOND / 10;
const MAX_WAITING = 200;
/** All clients share this one rate limit key, which caps the total load on the API server. */
const EVERYONE = '';

type Client = Pick<IncomingMessage, 'headers'> & {
  socket: Pick<IncomingMessage['socket'], 'remoteAddress' | 'destroyed'>;
};
type Waiter = { client: Client; start(): void; refuse(refusal: RequestRefusedError): void };

/**
 * Returns the values that distinguish clients, from most to least reliable. A client that forges the later
 * values gains nothing, because they only divide up the turns of its own group.
 */
function keysOf({ socket, headers }: Client): string[] {
  const hops = String(headers['x-forwarded-for'] ?? '').split(',');
  // Some proxies add the client's port, which differs for each connection.
  const [last, beforeLast] = hops
    .reverse()
    .map((hop) => hop.trim().replace(/^([\d.]+|\[.*\]):\d+$/, '$1'));
  return [socket.remoteAddress, last, beforeLast, headers['user-agent']].map((key) => key ?? '');
}

export class TokenReviewLimiter {
  private readonly allowance = new RateLimit(BURST, INTERVAL);
  private readonly waiting = new FairQueue<Waiter>();
  private timer: NodeJS.Timeout | undefined;

  /**
   * Runs `review` when it is this client's turn. `review` must return null for an invalid token. Throws
   * `RequestRefusedError` if the request is dropped from the queue.
   */
  async attempt<Owner>(client: Client, review: () => Promise<Owner | null>): Promise<Owner | null> {
    await new Promise<void>((start, refuse) => {
      this.waiting.add(keysOf(client), { client, start, refuse });
      if (this.waiting.size > MAX_WAITING) this.rejectWaiter(this.waiting.evict());
      this.startReviews();
    });
    const owner = await review();
    // A valid token does not count, so that many people can sign in at once.
    if (owner !== null) {
      this.allowance.giveBack(EVERYONE);
      this.startReviews();
    }
    return owner;
  }

  private rejectWaiter(waiter: Waiter | undefined): void {
    waiter?.refuse(
      tooManyRequests('Too many sign-in tokens are waiting to be checked.', MAX_WAITING * INTERVAL),
    );
  }

  private startReviews(): void {
    clearTimeout(this.timer);
    while (this.waiting.size > 0) {
      const wait = this.allowance.take(EVERYONE);
      if (wait > 0) {
        this.timer = setTimeout(() => this.startReviews(), wait).unref();
        return;
      }
      const waiter = this.waiting.takeNext();
      if (waiter?.client.socket.destroyed) {
        this.allowance.giveBack(EVERYONE);
        this.rejectWaiter(waiter);
      } else waiter?.start();
    }
  }
}
