// Stores the token for `--auth local` in the data folder, and builds the sign-in link that is printed at
// startup.
import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  generateToken,
  LOCAL_TOKEN_RULE,
  LocalToken,
  parseLocalToken,
  TEMPORARY_TOKEN_LIFETIME,
} from '@/lib/auth/local-token';
import { InputError } from '@/lib/text/input-error';
import { MINUTE } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';

const OWNER_ONLY = 0o600;

type Warn = (message: string) => void;

/** Returns an empty string if there is no file. */
function readPrivateFile(file: string, warn: Warn): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return '';
  // Windows has neither user ids nor these permission bits.
  const user = process.getuid?.();
  if (user !== undefined && stats.uid !== user)
    throw new Error('the file belongs to another user, who could sign in with it');
  const text = readFileSync(file, 'utf8');
  if (user !== undefined && (stats.mode & 0o077) !== 0) {
    chmodSync(file, OWNER_ONLY);
    warn(
      `Other users had access to ${file}, so Tagtrail made it private. To get a new token, delete the file and restart Tagtrail.`,
    );
  }
  return text;
}

/** Reads the token from the data folder. If there is no token yet, it generates and saves one. */
export function loadLocalToken(dataDir: string, warn: Warn): LocalToken {
  const file = join(dataDir, 'local-token');
  try {
    let text = readPrivateFile(file, warn);
    if (text.trim() === '') {
      text = generateToken();
      mkdirSync(dataDir, { recursive: true, mode: 0o700 });
      rmSync(file, { force: true });
      writeFileSync(file, text, { mode: OWNER_ONLY, flag: 'wx' });
    }
    const token = parseLocalToken(text);
    if (token === null)
      throw new Error(`expected ${LOCAL_TOKEN_RULE}. Delete the file to get a new token`);
    return new LocalToken(token, file);
  } catch (error) {
    throw new InputError(`Cannot read or save the local token in ${file}: ${messageOf(error)}.`);
  }
}

/**
 * Builds the sign-in message. The link contains the permanent token only if the output is a terminal and the
 * token was not given with `--local-token`. Otherwise the link contains a temporary token.
 */
export function describeSignIn(token: LocalToken, address: string, isTerminal: boolean): string {
  const linkWith = (value: string): string => `${address}/?token=${encodeURIComponent(value)}`;
  return isTerminal && token.file
    ? `To sign in, open ${linkWith(token.value)}`
    : `To sign in, open ${linkWith(token.issueTemporary())} within ${TEMPORARY_TOKEN_LIFETIME / MINUTE} minutes. After that, and for scripts, use the token in ${token.file ?? '--local-token'}.`;
}
