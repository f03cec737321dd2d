// The secret that identifies the owner of a server under `--auth local`.
import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { MINUTE } from '@/lib/text/time';

export const LOCAL_TOKEN_RULE =
  '16 to 1,024 ASCII characters without spaces, such as the output of "openssl rand -hex 32"';
export const TEMPORARY_TOKEN_LIFETIME = 15 * MINUTE;

/** Ignores a line ending or byte order mark that an editor added. Returns null if the token is not valid. */
export function parseLocalToken(text: string): string | null {
  return /^[!-~]{16,1024}$/.test(text.trim()) ? text.trim() : null;
}

export function generateToken(): string {
  return randomBytes(32).toString('hex');
}

export function isSameSecret(given: string, expected: string): boolean {
  const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digestOf(given), digestOf(expected));
}

export class LocalToken {
  private temporary: { value: string; expiresAt: number } | null = null;

  /** `file` is where the token is kept, or null if it came from `--local-token`. */
  constructor(
    readonly value: string,
    readonly file: string | null,
  ) {}

  /** Issues a token that expires after 15 minutes, so that it can be printed to a log. */
  issueTemporary(): string {
    this.temporary = { value: generateToken(), expiresAt: Date.now() + TEMPORARY_TOKEN_LIFETIME };
    return this.temporary.value;
  }

  accepts(given: string): boolean {
    const { value = '', expiresAt = 0 } = this.temporary ?? {};
    return (
      isSameSecret(given, this.value) || (Date.now() < expiresAt && isSameSecret(given, value))
    );
  }

  /**
   * A session is signed instead of stored, so it outlasts a restart and ends when the token changes.
   * It is valid only for the same `holder`, and does not reveal the token.
   */
  signSession(holder: string, expiresAt: number): string {
    const signature = createHmac('sha256', this.value).update(`${expiresAt} ${holder}`);
    return `${expiresAt}.${signature.digest('base64url')}`;
  }

  acceptsSession(session: string, holder: string): boolean {
    const expiresAt = Number.parseInt(session, 10);
    return Date.now() < expiresAt && isSameSecret(session, this.signSession(holder, expiresAt));
  }
}
