// Sign-in, sign-out and the OIDC callback, under /auth.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Logger } from 'pino';
import { MINUTE } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import type { Access, UserIdentity } from './access';
import { ATTEMPT_COOKIE, readCookie, serializeCookie, SESSION_COOKIE } from './cookies';
import type { LocalToken } from './local-token';
import { Oidc, parseAttempt, SignInError, type OidcSettings } from './oidc';
import { isLoopbackHost, RequestRefusedError } from './request-guard';
import { sendSignInPage } from './sign-in-page';

const ATTEMPT_LIFETIME = 10 * MINUTE;

/** The messages that explain why someone was sent to the sign-in page, keyed by query parameter. */
const PROBLEMS = {
  ended:
    'Your session has ended. Sign in to return to the page you were on. Any note that you were writing has been kept.',
  refused: 'The token in that link has expired, or belongs to another server.',
};

export type SignInSettings = {
  baseUrl: string | null;
  sessionLifetime: number;
  oidc: OidcSettings | null;
  /** The local token under `--auth local`. Null in other modes and in the demo. */
  localToken: LocalToken | null;
  /**
   * Whether a shared link needs sign-in. False for a public link, and for one that has expired or never
   * existed.
   */
  linkNeedsSignIn(token: string): boolean;
};

type Exchange = { request: IncomingMessage; response: ServerResponse; search: string };

/** Accepts only paths on this server, to prevent an open redirect after sign-in. */
export function safeRedirectPath(next: string | null | undefined): string {
  return next && /^\/(?!\/|auth\/)[!-[\]-~]{0,2000}$/.test(next) ? next : '/';
}

export function signInPath(next: string | undefined, problem?: keyof typeof PROBLEMS): string {
  const query = new URLSearchParams({
    ...(safeRedirectPath(next) !== '/' && { next: safeRedirectPath(next) }),
    ...(problem && { [problem]: '1' }),
  }).toString();
  return `/auth/sign-in${query && `?${query}`}`;
}

export function findSignInProblem(query: URLSearchParams): string | null {
  return Object.entries(PROBLEMS).find(([name]) => query.has(name))?.[1] ?? null;
}

export function routeOf({ method }: IncomingMessage, path: string): string {
  return `${method === 'HEAD' ? 'GET' : method} ${path}`;
}

export function isOverHttps({ headers }: IncomingMessage, baseUrl: string | null): boolean {
  return (
    headers['x-forwarded-proto'] === 'https' ||
    [baseUrl, headers.origin].some((origin) => origin?.startsWith('https:'))
  );
}

/** Reads the whole body, which is safe because the server has already rejected bodies that are too large. */
export async function readSignInForm(
  request: IncomingMessage,
): Promise<{ token: string; next: string }> {
  const form = new URLSearchParams(await text(request));
  return {
    token: (form.get('token') ?? '').trim().replace(/^bearer +/i, ''),
    next: safeRedirectPath(form.get('next')),
  };
}

export class SignInRoutes {
  private readonly oidc: Oidc | null;

  constructor(
    private readonly access: Access,
    private readonly settings: SignInSettings,
    private readonly log: Logger,
    private readonly checkToken: (
      request: IncomingMessage,
      token: string,
    ) => Promise<UserIdentity | null>,
  ) {
    this.oidc =
      settings.oidc &&
      new Oidc(settings.oidc, `${settings.baseUrl}/auth/callback`, (message) => log.warn(message));
  }

  async handleAuthRoute(
    request: IncomingMessage,
    response: ServerResponse,
    path: string,
  ): Promise<void> {
    const exchange = { request, response, search: request.url?.slice(path.length) ?? '' };
    const query = new URLSearchParams(exchange.search);
    const next = safeRedirectPath(query.get('next'));
    const route = routeOf(request, path);
    response.setHeader('cache-control', 'no-store');
    if (route === 'GET /auth/sign-in')
      return this.showPage(exchange, 200, next, findSignInProblem(query));
    if (route === 'POST /auth/sign-in') return this.signInWithToken(exchange);
    if (route === 'POST /auth/sign-out') return this.signOut(exchange);
    if (route === 'GET /auth/oidc' && this.oidc) return this.startOidc(exchange, this.oidc, next);
    if (route === 'GET /auth/callback' && this.oidc) return this.finishOidc(exchange, this.oidc);
    throw new RequestRefusedError(404, 'not-found', 'There is no such route.');
  }

  private get isSecureOnly(): boolean {
    return this.settings.baseUrl?.startsWith('https:') ?? false;
  }

  private isSecure({ request }: Exchange): boolean {
    return isOverHttps(request, this.settings.baseUrl);
  }

  private showPage(exchange: Exchange, status: number, next: string, problem: string | null): void {
    sendSignInPage(exchange.response, status, {
      method: { type: this.oidc ? 'oidc' : 'token' },
      next,
      problem,
      isUnencrypted: !isLoopbackHost(exchange.request.headers.host) && !this.isSecure(exchange),
    });
  }

  private redirect(
    exchange: Exchange,
    location: string,
    ...cookies: [name: string, value: string, lifetime: number][]
  ): void {
    const written = cookies.map((cookie) => serializeCookie(...cookie, this.isSecure(exchange)));
    exchange.response.writeHead(303, { location, 'set-cookie': written }).end();
  }

  private endSession({ request }: Exchange): void {
    this.access.endSession(
      readCookie(request.headers.cookie, SESSION_COOKIE, this.isSecureOnly) ?? '',
    );
  }

  private signIn(
    exchange: Exchange,
    session: Parameters<Access['startSession']>[0],
    name: string,
    next: string,
  ): void {
    const { sessionLifetime } = this.settings;
    this.endSession(exchange);
    this.log.info({ user: name }, `${name} signed in.`);
    const secret = this.access.startSession(session, sessionLifetime);
    this.redirect(
      exchange,
      next,
      [SESSION_COOKIE, secret, sessionLifetime],
      [ATTEMPT_COOKIE, '', 0],
    );
  }

  private async signInWithToken(exchange: Exchange): Promise<void> {
    const { token, next } = await readSignInForm(exchange.request);
    try {
      const identity = await this.checkToken(exchange.request, token);
      if (identity) this.signIn(exchange, { token }, identity.user.name, next);
      else
        this.showPage(
          exchange,
          401,
          next,
          'The cluster does not accept that token. It may have expired.',
        );
    } catch (error) {
      if (!(error instanceof RequestRefusedError)) throw error;
      exchange.response.setHeaders(new Map(Object.entries(error.headers)));
      this.showPage(exchange, error.status, next, error.message);
    }
  }

  private signOut(exchange: Exchange): void {
    this.endSession(exchange);
    this.redirect(exchange, '/auth/sign-in', [SESSION_COOKIE, '', 0]);
  }

  private async startOidc(exchange: Exchange, oidc: Oidc, next: string): Promise<void> {
    const { baseUrl } = this.settings;
    // The provider sends the browser back to --base-url, so the cookie has to be set there.
    const isElsewhere =
      baseUrl &&
      new URL(baseUrl).host !== exchange.request.headers.host &&
      !exchange.search.includes('moved=1');
    if (isElsewhere)
      return this.redirect(
        exchange,
        `${baseUrl}/auth/oidc?${new URLSearchParams({ next, moved: '1' }).toString()}`,
      );
    try {
      const { url, attempt } = await oidc.begin(next);
      this.redirect(exchange, url, [ATTEMPT_COOKIE, JSON.stringify(attempt), ATTEMPT_LIFETIME]);
    } catch (error) {
      this.fail(exchange, next, error);
    }
  }

  private async finishOidc(exchange: Exchange, oidc: Oidc): Promise<void> {
    const attempt = parseAttempt(
      readCookie(exchange.request.headers.cookie, ATTEMPT_COOKIE, this.isSecureOnly),
    );
    const next = safeRedirectPath(attempt?.next);
    if (!attempt || attempt.state !== new URLSearchParams(exchange.search).get('state'))
      return this.showPage(
        exchange,
        400,
        next,
        'This sign-in attempt has expired, or was started in another browser or tab. Sign in again.',
      );
    try {
      const user = await oidc.finish(exchange.search, attempt);
      this.signIn(exchange, { user }, user.name, next);
    } catch (error) {
      this.fail(exchange, next, error);
    }
  }

  private fail(exchange: Exchange, next: string, error: unknown): void {
    if (error instanceof SignInError) return this.showPage(exchange, 403, next, error.message);
    // Log only the messages and the error code, because the error object can contain the provider's whole
    // response, including tokens.
    const cause =
      error instanceof Error && error.cause instanceof Error ? ` (${error.cause.message})` : '';
    const code = error instanceof Error && 'error' in error ? ` (${String(error.error)})` : '';
    this.log.warn(
      `Could not sign in with the identity provider: ${messageOf(error)}${cause}${code}`,
    );
    this.showPage(
      exchange,
      502,
      next,
      "Signing in with the identity provider failed. Check Tagtrail's log for the reason.",
    );
  }
}
