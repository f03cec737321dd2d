// With no sign-in, the browser's own user is the only one. These checks keep other sites from
// reading pages through DNS rebinding, or clicking buttons through a cross-site request.

const UNGUARDED_PATHS = ['/healthz', '/readyz', '/metrics'];

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

export type Refusal = { code: 'foreign-host' | 'foreign-origin'; message: string };

type Request = { path: string; host: string | undefined; origin: string | undefined };

/** Any loopback port is accepted as Host, since a tunnel or a port-forward changes it. */
export function refusalOf(
  { path, host = '', origin }: Request,
  baseUrl: string | null,
): Refusal | null {
  if (UNGUARDED_PATHS.includes(path)) return null;
  const isLocal = isLoopback(host.replace(/:\d+$/, ''));
  const isOwnHost = isLocal || (baseUrl !== null && new URL(baseUrl).host === host.toLowerCase());
  if (!isOwnHost) {
    return {
      code: 'foreign-host',
      message: 'Tagtrail does not answer to this host name. Use localhost, or set --base-url.',
    };
  }
  if (
    origin === undefined ||
    origin === baseUrl ||
    (isLocal && origin === `http://${host.toLowerCase()}`)
  )
    return null;
  return { code: 'foreign-origin', message: 'Tagtrail takes no requests from other sites.' };
}

export function securityHeaders(nonce: string, isDevelopment: boolean): Record<string, string> {
  const policy = [
    "default-src 'none'",
    `script-src 'self' 'nonce-${nonce}' 'strict-dynamic'${isDevelopment ? " 'unsafe-eval'" : ''}`,
    // Recharts and Radix position things with style attributes.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "font-src 'self'",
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
