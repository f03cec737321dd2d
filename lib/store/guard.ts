import { isDamage } from './failure';

const DAMAGED =
  'the database is damaged; stop Tagtrail, and restore a backup or move the database file away to start with an empty history';

/**
 * Keeps Tagtrail running when the database is corrupt. Unreadable data is treated as missing. All writes are
 * refused, because they could make the corruption worse and would be lost when the file is replaced.
 */
export class CorruptionGuard {
  /** The error message to show. It is set when corruption is first detected, and never cleared. */
  damage: string | null = null;
  onDamage: (error: unknown) => void = () => undefined;

  read<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      this.recordDamageOrThrow(error);
      return undefined;
    }
  }

  write<T>(write: () => T): T {
    try {
      if (this.damage === null) return write();
    } catch (error) {
      this.recordDamageOrThrow(error);
    }
    throw new Error(DAMAGED);
  }

  private recordDamageOrThrow(error: unknown): void {
    if (!isDamage(error)) throw error;
    if (this.damage !== null) return;
    this.damage = DAMAGED;
    this.onDamage(error);
  }
}
