import { messageOf } from '@/lib/text/words';

/**
 * Queues writes that record something that has already happened. If the disk is full, they stay queued until
 * a later flush succeeds.
 */
export class DeferredWrites {
  /** The error from the last flush, or null if it succeeded. */
  error: string | null = null;
  private readonly writes = new Map<string, () => void>();

  constructor(private readonly commit: (write: () => void) => void) {}

  /** Queues a write, replacing any queued write that has the same key. */
  add(key: string, write: () => void): void {
    this.writes.set(key, write);
  }

  /** Runs the queued writes in one transaction. Returns true if the queue is now empty. */
  flush(): boolean {
    if (this.writes.size === 0) return true;
    try {
      this.commit(() => this.writes.forEach((write) => write()));
      this.writes.clear();
      this.error = null;
    } catch (error) {
      this.error = messageOf(error);
    }
    return this.error === null;
  }
}
