// Runs the HTTP server's access checks and limits, with a stub in place of Next.
import { once } from 'node:events';
import { createServer, request as send, type IncomingMessage } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { Access, type AuthMode } from '@/lib/auth/access';
import { Gate } from '@/lib/auth/gate';
import type { SignInSettings } from '@/lib/auth/sign-in-routes';
import { HOUR } from '@/lib/text/time';
import { SERVER_LIMITS } from '@/lib/server/request-size';
import { guardServer } from '@/lib/server/web-server';

type Sent = {
  method?: string;
  headers?: Record<string, string>;
  localAddress?: string;
  body?: string;
};

export const as = (token: string) => ({ headers: { authorization: `Bearer ${token}` } });
export const times = <Result>(length: number, make: (index: number) => Promise<Result>) =>
  Promise.all(Array.from({ length }, (_, index) => make(index)));
export const countOf = (answers: { status?: number }[], wanted: number) =>
  answers.filter(({ status }) => status === wanted).length;
export const errorOf = (body: string) => JSON.parse(body).error;

/**
 * Starts the server. Its fake cluster accepts any token that starts with `good`, and uses the token as the
 * user name.
 */
export async function serve(
  mode: AuthMode,
  {
    limits = SERVER_LIMITS,
    ...given
  }: Partial<SignInSettings> & { limits?: typeof SERVER_LIMITS } = {},
) {
  const cluster = { reviews: 0, isDown: false, revoked: '' };
  const api = {
    async create(_resource: unknown, _namespace: unknown, body: object) {
      const { token } = (body as { spec: { token: string } }).spec;
      cluster.reviews += 1;
      await new Promise((resolve) => setTimeout(resolve, 20));
      if (cluster.isDown) throw new Error('down');
      const authenticated = token.startsWith('good') && token !== cluster.revoked;
      return { status: { authenticated, user: { username: token } } };
    },
  };
  const access = new Access(mode, [{ name: 'one', userName: '', api, namespaces: () => [] }]);
  const linkNeedsSignIn = (token: string) => token === 'private';
  const settings = {
    baseUrl: null,
    sessionLifetime: HOUR,
    oidc: null,
    localToken: null,
    linkNeedsSignIn,
    ...given,
  };
  const server = createServer(limits);
  const gate = new Gate(access, settings, pino({ enabled: false }));
  guardServer(
    server,
    {
      root: '',
      host: '',
      port: 0,
      baseUrl: settings.baseUrl,
      isAnyHost: false,
      isDevelopment: false,
    },
    gate,
    async (request, response) => {
      if (request.url === '/api/ui/stream') return response.flushHeaders();
      response.end(`${request.headers.authorization ?? ''}${await text(request)}`);
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const open = (path: string, { body, ...options }: Sent = {}) =>
    new Promise<IncomingMessage>((resolve, reject) =>
      send({ host: '127.0.0.1', port, path, ...options }, resolve)
        .on('error', reject)
        .end(body),
    );
  const ask = async (path: string, sent?: Sent) => {
    const response = await open(path, sent);
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  /** Sends raw text to the server, and resolves only after the server has closed the connection. */
  const say = (words: string) => {
    const socket = connect(port, '127.0.0.1');
    socket.write(words);
    return text(socket);
  };
  return { server, gate, access, cluster, open, ask, say };
}
