// One server for each database. Two would each overwrite what the other knows of an incident.
import { dirname } from 'node:path';
import { statSync, truncateSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { InputError } from '@/lib/text/input-error';
import { SECOND } from '@/lib/text/time';
import { codeOf } from './failure';

/** How long to wait for the lock, in case the previous process is still shutting down. */
const LOCK_TIMEOUT = SECOND;

/**
 * Returns the way to unlock. The lock is the kernel's, taken through SQLite on a file that stays
 * empty, so it ends with its process however that ends, and no process id or host name is trusted.
 */
export function lock(file: string): () => void {
  const lockFile = `${file.replace(/\.db$/, '')}.lock`;
  // Whatever is in it would read as a damaged database. Emptying it by name leaves another process's lock alone.
  if (statSync(lockFile, { throwIfNoEntry: false })?.size) truncateSync(lockFile);
  const holder = new Sqlite(lockFile, { timeout: LOCK_TIMEOUT });
  try {
    holder.pragma('journal_mode = MEMORY');
    holder.exec('BEGIN EXCLUSIVE');
    return () => holder.close();
  } catch (error) {
    holder.close();
    if (!codeOf(error).startsWith('SQLITE_BUSY')) throw error;
    throw new InputError(
      `Another Tagtrail is using ${dirname(file)}. Stop it, or pass another --data-dir.`,
    );
  }
}
