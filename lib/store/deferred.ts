import { messageOf } from '@/lib/text/words';

/** Records of what has already happened, which a full disk may delay but must not undo or repeat. */
export class DeferredWrites {
  /** Why the last flush failed, until one succeeds. */
  error: string | null = null;
  private readonly writes = new Map<string, () => void>();

  constructor(private readonly commit: (write: () => void) => void) {}

  /** Replaces a waiting write with the same key. */
  add(key: string, write: () => void): void {
    this.writes.set(key, write);
  }

  /** Writes all or nothing, and returns whether none is left. */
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
