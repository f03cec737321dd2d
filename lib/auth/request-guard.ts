// These checks keep other sites from reading pages through DNS rebinding, or clicking buttons
// through a cross-site request.
import type { IncomingMessage } from 'node:http';
import { SECOND } from '@/lib/text/time';
import { count } from '@/lib/text/words';

const UNGUARDED_PATHS = ['/healthz', '/readyz'];

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

/** Like `isLoopback`, but takes a Host header, which may include a port. */
export function isLoopbackHost(host = ''): boolean {
  return isLoopback(host.replace(/:\d+$/, ''));
}

/** Rejects a request before it reaches Next. It is sent as `{error: {code, message}}`. */
export class RequestRefusedError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

export function tooManyRequests(reason: string, wait: number): RequestRefusedError {
  const seconds = Math.max(Math.ceil(wait / SECOND), 1);
  const message = `${reason} Try again in ${count(seconds, 'second')}.`;
  return new RequestRefusedError(429, 'too-many-requests', message, {
    'retry-after': String(seconds),
  });
}

export function isRead({ method }: IncomingMessage): boolean {
  return method === 'GET' || method === 'HEAD';
}

type Request = { path: string; host: string | undefined; origin: string | undefined };

/**
 * `isAnyHost` skips the check of the Host header. Set it only on servers where being able to connect grants
 * no permissions.
 */
export type Site = { baseUrl: string | null; isAnyHost: boolean };

/** Any loopback port is accepted as Host, since a tunnel or a port-forward changes it. */
export function checkRequest(
  { path, host = '', origin }: Request,
  { baseUrl, isAnyHost }: Site,
): RequestRefusedError | null {
  if (UNGUARDED_PATHS.includes(path)) return null;
  const lowerCaseHost = host.toLowerCase();
  const isLocal = isLoopbackHost(lowerCaseHost);
  const isBase = baseUrl !== null && new URL(baseUrl).host === lowerCaseHost;
  if (!isLocal && !isBase && !isAnyHost)
    return new RequestRefusedError(
      403,
      'foreign-host',
      'Tagtrail does not accept requests for this host name. Open it at localhost, or set --base-url to this address.',
    );
  const ownOrigins = isLocal
    ? [`http://${lowerCaseHost}`]
    : isBase
      ? []
      : [`http://${lowerCaseHost}`, `https://${lowerCaseHost}`];
  if (origin === undefined || origin === baseUrl || ownOrigins.includes(origin)) return null;
  return new RequestRefusedError(
    403,
    'foreign-origin',
    'Tagtrail does not accept requests that come from other websites.',
  );
}

export function securityHeaders(nonce: string, isDevelopment: boolean): Record<string, string> {
  const policy = [
    "default-src 'none'",
    `script-src 'self' 'nonce-${nonce}' 'strict-dynamic'${isDevelopment ? " 'unsafe-eval'" : ''}`,
    // Recharts and Radix position things with style attributes.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "font-src 'self'",
    "manifest-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "object-src 'none'",
    "frame-ancestors 'none'",
  ];
  return {
    'content-security-policy': policy.join('; '),
    'cross-origin-resource-policy': 'same-origin',
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'x-frame-options': 'DENY',
  };
}
