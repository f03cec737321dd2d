// Classifies SQLite errors, so that each error message can suggest the right fix.
import { InputError } from '@/lib/text/input-error';
import { messageOf } from '@/lib/text/words';

export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));
}

export function damagedDatabaseError(file: string, reason: string): InputError {
  return new InputError(
    `${file} is damaged: ${reason}. Move the file and its -wal and -shm files to another directory, ` +
      'then restore a backup or start with an empty history.',
  );
}

export function cannotOpenError(file: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  if (isDamage(error)) return damagedDatabaseError(file, messageOf(error));
  const code = codeOf(error);
  const remedy = /^(SQLITE_(FULL|IOERR)|ENOSPC|EDQUOT)/.test(code)
    ? 'Free some space on its disk'
    : /^(SQLITE_(CANTOPEN|READONLY|PERM)|EACCES|EPERM|EROFS)/.test(code)
      ? 'Check that the user running Tagtrail may write to the file and its folder'
      : 'Move the file to another directory to start with an empty history';
  return new InputError(
    `Cannot open ${file}: ${messageOf(error)}. ${remedy}, or pass another --data-dir.`,
  );
}
