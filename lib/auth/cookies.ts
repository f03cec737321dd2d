import { parse, serialize } from 'cookie';
import { SECOND } from '@/lib/text/time';
import type { RequestCredentials } from './access';

export const SESSION_COOKIE = 'tagtrail-session';
export const ATTEMPT_COOKIE = 'tagtrail-sign-in';
/** Browsers accept a cookie with this prefix only over https, and never from a sibling host. */
const HOST_ONLY = '__Host-';

/** With an https `--base-url`, only the `__Host-` cookie is accepted. */
export function readCookie(
  header: string | null | undefined,
  name: string,
  isSecureOnly: boolean,
): string | null {
  const cookies = parse(header ?? '');
  return cookies[HOST_ONLY + name] ?? (isSecureOnly ? null : cookies[name]) ?? null;
}

/** Builds a Set-Cookie header. A lifetime of 0 deletes the cookie. */
export function serializeCookie(
  name: string,
  value: string,
  lifetime: number,
  isSecure: boolean,
): string {
  return serialize(isSecure ? HOST_ONLY + name : name, value, {
    path: '/',
    httpOnly: true,
    secure: isSecure,
    sameSite: 'lax',
    maxAge: Math.floor(lifetime / SECOND),
  });
}

type Headers = { authorization?: string | null; cookie?: string | null };

/** Reads only the Bearer scheme, because a reverse proxy may use the same header for its own Basic auth. */
export function readBearerToken(authorization: Headers['authorization']): string | null {
  return /^bearer\b *(.*)$/i.exec(authorization ?? '')?.[1] ?? null;
}

export function readCredentials(
  { authorization, cookie }: Headers,
  origin: string,
): RequestCredentials {
  return {
    token: readBearerToken(authorization),
    session: readCookie(cookie, SESSION_COOKIE, origin.startsWith('https:')),
  };
}
