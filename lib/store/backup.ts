// Backs up the database before a migration, because a migration cannot be undone and older versions of
// Tagtrail refuse the migrated file.
import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Database } from 'better-sqlite3';
import { InputError } from '@/lib/text/input-error';
import { messageOf } from '@/lib/text/words';
import { isDamage } from './failure';

function unusedName(file: string, format: number): string {
  for (let count = 1; ; count += 1) {
    const name = `${file}.format-${format}${count > 1 ? `.${count}` : ''}.backup`;
    if (!existsSync(name)) return name;
  }
}

function syncToDisk(path: string, flags: string): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Returns the path of a complete copy, which includes what is still in the write-ahead log. */
export function backUp(database: Database, file: string, format: number): string {
  const backup = unusedName(file, format);
  // Write to a temporary name first, so that a copy interrupted by a crash is not mistaken for a backup.
  const partial = `${file}.partial`;
  let isCreated = false;
  try {
    for (const leftover of [partial, `${partial}-journal`]) rmSync(leftover, { force: true });
    closeSync(openSync(partial, 'wx', 0o600));
    isCreated = true;
    database.prepare('VACUUM INTO ?').run(partial);
    syncToDisk(partial, 'r+');
    renameSync(partial, backup);
    // Windows cannot sync a folder.
    if (process.platform !== 'win32') syncToDisk(dirname(file), 'r');
    return backup;
  } catch (error) {
    if (isCreated) rmSync(partial, { force: true });
    if (isDamage(error)) throw error;
    throw new InputError(
      `Cannot back up ${file} before migrating it: ${messageOf(error)}. The file has not been migrated. ` +
        `Check that ${dirname(file)} is writable and has room for a second copy of the file.`,
    );
  }
}
