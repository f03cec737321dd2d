// Allows only one server to use a database. Two servers would overwrite each other's incident updates.
import { dirname } from 'node:path';
import { statSync, truncateSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { InputError } from '@/lib/text/input-error';
import { SECOND } from '@/lib/text/time';
import { codeOf } from './failure';

/** How long to wait for the lock, in case the previous process is still shutting down. */
const LOCK_TIMEOUT = SECOND;

/**
 * Locks the database and returns a function that unlocks it. It takes an operating system lock on an empty
 * file, through SQLite. The lock is released however the process exits, so there is no stale process id to
 * check.
 */
export function lock(file: string): () => void {
  const lockFile = `${file.replace(/\.db$/, '')}.lock`;
  // SQLite would treat any content in the lock file as a corrupt database. Truncating the file does not
  // release another process's lock.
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
      `Another Tagtrail is using ${dirname(file)}. Stop that process, or pass another --data-dir.`,
    );
  }
}
