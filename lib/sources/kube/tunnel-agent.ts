// Keeps a port-forward open between requests, since opening one costs more than most downloads do.
import { Agent } from 'node:http';
import type { Duplex } from 'node:stream';

const IDLE_LIMIT = 500;

export class TunnelAgent extends Agent {
  private readonly idle = new WeakMap<Duplex, NodeJS.Timeout>();

  /**
   * `open` starts a port-forward, which lasts until its signal aborts. `timeout` limits how long opening may
   * take.
   */
  constructor(
    private readonly open: (signal: AbortSignal) => Promise<Duplex>,
    private readonly timeout: number,
  ) {
    super({ keepAlive: true });
  }

  override createConnection(
    _: unknown,
    done?: (error: Error | null, stream: Duplex) => void,
  ): undefined {
    const opening = new AbortController();
    const timer = setTimeout(() => opening.abort(), this.timeout).unref();
    void this.open(opening.signal)
      // The stream needs a `ref` method, because Node's agent calls it when it reuses a connection.
      .then(
        (stream) => done?.(null, Object.assign(stream, { ref: () => stream })),
        done as (error: Error) => void,
      )
      .finally(() => clearTimeout(timer));
  }

  override keepSocketAlive(stream: Duplex): boolean {
    this.idle.set(stream, setTimeout(() => stream.destroy(), IDLE_LIMIT).unref());
    return !stream.readableEnded;
  }

  override reuseSocket(...[stream, request]: Parameters<Agent['reuseSocket']>): void {
    clearTimeout(this.idle.get(stream));
    super.reuseSocket(stream, request);
  }
}
