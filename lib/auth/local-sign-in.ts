// Handles sign-in with the local token, which can come from the printed link, the sign-in form or a bearer
// header.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Access } from './access';
import { readBearerToken, readCookie, serializeCookie } from './cookies';
import { isSameSecret, type LocalToken } from './local-token';
import { isLoopbackHost, RequestRefusedError } from './request-guard';
import { sendSignInPage } from './sign-in-page';
import {
  isOverHttps,
  findSignInProblem,
  readSignInForm,
  routeOf,
  safeRedirectPath,
  signInPath,
  type SignInSettings,
} from './sign-in-routes';
import { findSocketOwner } from './socket-owner';

/** A browser shares cookies between the ports of a host, so each port has a cookie of its own. */
function cookieNameOf({ headers }: IncomingMessage): string {
  return `tagtrail-local${/:\d+$/.exec(headers.host ?? '')?.[0].replace(':', '-') ?? ''}`;
}

/**
 * The browser also sends the cookie to every other server on this host. Tying the session to the
 * system user who signed in makes the cookie useless to another user who runs such a server.
 */
async function identifyHolder(request: IncomingMessage): Promise<string> {
  return `${cookieNameOf(request)} ${await findSocketOwner(request.socket)}`;
}

export class LocalSignIn {
  /**
   * A secret that is added to authenticated requests, so that Next can recognise them without seeing the
   * token.
   */
  private readonly ownerSecret: string;

  constructor(
    access: Access,
    private readonly token: LocalToken,
    private readonly settings: SignInSettings,
  ) {
    this.ownerSecret = access.restrictToOwner();
  }

  /** The message of a 401 response, which explains where to find the token. */
  get instructions(): string {
    const place = this.token.file
      ? `in the file ${this.token.file}`
      : 'the value of --local-token or TAGTRAIL_LOCAL_TOKEN that Tagtrail was started with';
    return `This server needs its local token, which is ${place}. Send it as "Authorization: Bearer TOKEN", or open the link that Tagtrail printed when it started.`;
  }

  /**
   * Checks whether the request comes from the server's owner. If so, adds `ownerSecret` to it for Next to
   * check.
   */
  async authenticate(request: IncomingMessage): Promise<boolean> {
    const bearer = readBearerToken(request.headers.authorization) ?? '';
    const session = readCookie(request.headers.cookie, cookieNameOf(request), false);
    const isOwner =
      this.token.accepts(bearer) ||
      // Next forwards some server actions back to this server, and those requests already carry
      // `ownerSecret`.
      isSameSecret(bearer, this.ownerSecret) ||
      (session !== null && this.token.acceptsSession(session, await identifyHolder(request)));
    if (isOwner) request.headers.authorization = `Bearer ${this.ownerSecret}`;
    return isOwner;
  }

  /**
   * If the URL has `?token=`, signs in with that token and redirects to the same URL without it. Returns
   * whether it sent a response.
   */
  async followLink(request: IncomingMessage, response: ServerResponse): Promise<boolean> {
    const [, path, search] = /^([^?]*)\?(.*)$/.exec(request.url ?? '') ?? [];
    const query = new URLSearchParams(search);
    const token = query.get('token');
    if (token === null) return false;
    query.delete('token');
    const next = safeRedirectPath(query.size > 0 ? `${path}?${query.toString()}` : path);
    response.setHeader('cache-control', 'no-store');
    if (this.token.accepts(token)) await this.signIn(request, response, next);
    else {
      const location = (await this.authenticate(request)) ? next : signInPath(next, 'refused');
      response.writeHead(303, { location }).end();
    }
    return true;
  }

  /** Handles the routes under /auth. */
  async handleAuthRoute(
    request: IncomingMessage,
    response: ServerResponse,
    path: string,
  ): Promise<void> {
    const route = routeOf(request, path);
    const show = (status: number, next: string, problem: string | null): void =>
      sendSignInPage(response, status, {
        method: { type: 'local', file: this.token.file },
        next,
        problem,
        isUnencrypted: !isLoopbackHost(request.headers.host) && !this.isSecure(request),
      });
    response.setHeader('cache-control', 'no-store');
    if (route === 'GET /auth/sign-in') {
      const query = new URLSearchParams(request.url?.slice(path.length));
      return show(200, safeRedirectPath(query.get('next')), findSignInProblem(query));
    }
    if (route !== 'POST /auth/sign-in')
      throw new RequestRefusedError(404, 'not-found', 'There is no such route.');
    const { token, next } = await readSignInForm(request);
    if (this.token.accepts(token)) return this.signIn(request, response, next);
    show(401, next, "That is not this server's token.");
  }

  /** The printed link is plain HTTP on loopback, even with an https `--base-url`. */
  private isSecure(request: IncomingMessage): boolean {
    return isOverHttps(
      request,
      isLoopbackHost(request.headers.host) ? null : this.settings.baseUrl,
    );
  }

  private async signIn(
    request: IncomingMessage,
    response: ServerResponse,
    location: string,
  ): Promise<void> {
    const lifetime = this.settings.sessionLifetime;
    const session = this.token.signSession(await identifyHolder(request), Date.now() + lifetime);
    const cookie = serializeCookie(
      cookieNameOf(request),
      session,
      lifetime,
      this.isSecure(request),
    );
    response.writeHead(303, { location, 'set-cookie': cookie }).end();
  }
}
