import { isDamage } from './failure';

const DAMAGED = 'the database is damaged; stop Tagtrail, and restore a backup or move it aside';

/**
 * Keeps Tagtrail running on a damaged database. What cannot be read counts as missing, and nothing more is
 * written, since it could spread the damage and would be lost with the file.
 */
export class CorruptionGuard {
  /** Set for good at the first sign of damage. */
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
