// Every request needs a user or the local token, except for the public paths listed here. The demo
// and `--auth none` are open to anyone.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import type { Access, RequestCredentials, UserIdentity } from './access';
import { readBearerToken, readCredentials } from './cookies';
import { TokenReviewLimiter } from './token-review-limiter';
import { LocalSignIn } from './local-sign-in';
import { MCP_PATH, Quotas } from './quotas';
import { isRead, RequestRefusedError } from './request-guard';
import { signInPath, SignInRoutes, type SignInSettings } from './sign-in-routes';

const OPEN_PATHS = [
  /^\/(healthz|readyz)$/,
  /^\/_next\/static\/(\w[\w.~-]*\/)*[\w~-][\w.~-]*$/,
  // These patterns match the files in the public/ folder.
  /^\/(icon\.svg|favicon\.ico|(apple-touch-icon|icon-(192|512|maskable))\.png)$/,
  /^\/(manifest\.webmanifest|robots\.txt)$/,
];
const LINK_PATH = /^\/share\/([\w-]+)$/;

/** Drops the credentials from a request for public content, so that it causes no TokenReview. */
function admitAnonymously({ headers }: IncomingMessage): true {
  delete headers.authorization;
  delete headers.cookie;
  return true;
}

function isNavigation(request: IncomingMessage, path: string): boolean {
  return (
    isRead(request) &&
    !path.startsWith('/api/') &&
    path !== '/metrics' &&
    path !== MCP_PATH &&
    readBearerToken(request.headers.authorization) === null
  );
}

export class Gate {
  private readonly routes: SignInRoutes;
  private readonly local: LocalSignIn | null;
  private readonly tokenReviews = new TokenReviewLimiter();
  private readonly quotas = new Quotas();

  constructor(
    private readonly access: Access,
    private readonly settings: SignInSettings,
    log: Logger,
  ) {
    this.local = settings.localToken && new LocalSignIn(access, settings.localToken, settings);
    this.routes = new SignInRoutes(access, settings, log, (request, token) =>
      this.identify(request, { token, session: null }),
    );
  }

  /**
   * Returns true if the request may continue to Next. Otherwise this method has already sent a response, or
   * throws `RequestRefusedError`.
   */
  async admits(request: IncomingMessage, response: ServerResponse, path: string): Promise<boolean> {
    // Next runs the server action named in this header on any path. Remove it, because /mcp must stay
    // read-only.
    if (path === MCP_PATH) delete request.headers['next-action'];
    if (this.access.mode === 'none' && !isRead(request) && path !== MCP_PATH)
      throw new RequestRefusedError(
        403,
        'forbidden',
        'Tagtrail is read-only because it runs without sign-in (--auth none).',
      );
    const { local } = this;
    if (!this.access.hasSignIn && !local) {
      this.quotas.charge(null, request, response);
      return true;
    }
    if (isRead(request) && OPEN_PATHS.some((open) => open.test(path)))
      return admitAnonymously(request);
    if (isNavigation(request, path) && (await local?.followLink(request, response))) return false;
    if (path.startsWith('/auth/')) {
      await (local ?? this.routes).handleAuthRoute(request, response, path);
      return false;
    }
    const [, link] = LINK_PATH.exec(path) ?? [];
    if (link && isRead(request) && !this.settings.linkNeedsSignIn(link))
      return admitAnonymously(request);
    const credentials = readCredentials(request.headers, this.settings.baseUrl ?? '');
    const identity = local ? null : await this.identify(request, credentials);
    if (identity || (await local?.authenticate(request))) {
      this.quotas.charge(identity?.user.name ?? null, request, response);
      return true;
    }
    if (isNavigation(request, path)) {
      response
        .writeHead(303, {
          location: signInPath(request.url, !local && credentials.session ? 'ended' : undefined),
          'cache-control': 'no-store',
        })
        .end();
      return false;
    }
    response.setHeader('www-authenticate', 'Bearer');
    throw new RequestRefusedError(
      401,
      'unauthenticated',
      local?.instructions ??
        'Sign in, or send a Kubernetes token that the cluster accepts as "Authorization: Bearer".',
    );
  }

  /** Authenticates a connection upgrade, such as a WebSocket, which does not pass through `admits`. */
  async isSignedIn(request: IncomingMessage): Promise<boolean> {
    if (this.local) return this.local.authenticate(request);
    if (!this.access.hasSignIn) return true;
    const credentials = readCredentials(request.headers, this.settings.baseUrl ?? '');
    return (await this.identify(request, credentials).catch(() => null)) !== null;
  }

  private identify(
    request: IncomingMessage,
    credentials: RequestCredentials,
  ): Promise<UserIdentity | null> {
    const review = (): Promise<UserIdentity | null> =>
      this.access.identify(credentials).catch(() => {
        throw new RequestRefusedError(
          503,
          'not-ready',
          "Tagtrail could not verify your token with the cluster. Try again, or check Tagtrail's log for the reason.",
        );
      });
    return credentials.token !== null && this.access.isNew(credentials.token)
      ? this.tokenReviews.attempt(request, review)
      : review();
  }
}
