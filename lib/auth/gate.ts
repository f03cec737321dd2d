// With sign-in on, no request reaches the pages without a name, unless it is listed here.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import { MINUTE } from '@/lib/text/time';
import type { Access, Credentials, Identity } from './access';
import { credentialsIn } from './cookies';
import { ExpiringMap } from './expiring-map';
import { Refused } from './request-guard';
import { SignInRoutes, signInPath, type SignInSettings } from './sign-in-routes';

const OPEN_PATHS = /^\/(healthz|readyz|icon\.svg|_next\/static\/(\w[\w.~-]*\/)*[\w~-][\w.~-]*)$/;
const LINK_PATH = /^\/share\/([\w-]+)$/;
const MOST_WRONG_TOKENS = 30;
const MOST_ADDRESSES = 10_000;

export function isRead({ method }: IncomingMessage): boolean {
  return method === 'GET' || method === 'HEAD';
}

function isNavigation(request: IncomingMessage, path: string): boolean {
  return (
    isRead(request) &&
    !path.startsWith('/api/') &&
    path !== '/metrics' &&
    !request.headers.authorization
  );
}

export class Gate {
  private readonly routes: SignInRoutes;
  /** In the last minute, by address. */
  private readonly wrongTokens = new ExpiringMap<{ count: number }>(MOST_ADDRESSES);

  constructor(
    private readonly access: Access,
    private readonly settings: SignInSettings,
    log: Logger,
  ) {
    this.routes = new SignInRoutes(access, settings, log, (request, token) =>
      this.identify(request, { token, session: null }),
    );
  }

  /** Returns whether the request may go on to the pages. If not, it has been answered or `Refused` is thrown. */
  async admits(request: IncomingMessage, response: ServerResponse, path: string): Promise<boolean> {
    if (this.access.mode === 'none' && !isRead(request))
      throw new Refused(
        403,
        'forbidden',
        'Nobody signs in under --auth none, so Tagtrail only shows.',
      );
    if (!this.access.hasSignIn || (isRead(request) && OPEN_PATHS.test(path))) return true;
    if (path.startsWith('/auth/')) {
      await this.routes.answer(request, response, path);
      return false;
    }
    const [, link] = LINK_PATH.exec(path) ?? [];
    if (link && isRead(request) && this.settings.isPublicLink(link)) return true;
    const identity = await this.identify(
      request,
      credentialsIn(request.headers, this.settings.baseUrl ?? ''),
    );
    if (identity) return true;
    if (isNavigation(request, path)) {
      response
        .writeHead(303, { location: signInPath(request.url), 'cache-control': 'no-store' })
        .end();
      return false;
    }
    response.setHeader('www-authenticate', 'Bearer');
    throw new Refused(
      401,
      'unauthenticated',
      'Sign in, or send a Kubernetes token that the cluster accepts as "Authorization: Bearer".',
    );
  }

  private async identify(
    request: IncomingMessage,
    credentials: Credentials,
  ): Promise<Identity | null> {
    const address = request.socket.remoteAddress ?? '';
    const isGuess = credentials.token !== null && this.access.isNew(credentials.token);
    const wrong = this.wrongTokens.get(address) ?? { count: 0 };
    if (isGuess && wrong.count >= MOST_WRONG_TOKENS)
      throw new Refused(
        429,
        'too-many-requests',
        'Too many tokens were refused. Try again in a minute.',
      );
    const identity = await this.access.identify(credentials).catch(() => {
      throw new Refused(
        503,
        'not-ready',
        "The cluster cannot be asked about the token now. Tagtrail's log has the reason.",
      );
    });
    if (isGuess && !identity) {
      const tally = this.wrongTokens.get(address);
      if (tally) tally.count += 1;
      else this.wrongTokens.set(address, { count: 1 }, MINUTE);
    }
    return identity;
  }
}
