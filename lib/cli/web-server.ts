// The HTTP server around Next. Guarding here covers pages, actions and static files alike.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { isRead, type Gate } from '@/lib/auth/gate';
import { refusalOf, Refused, securityHeaders, type Site } from '@/lib/auth/request-guard';
import { InputError } from '@/lib/text/input-error';
import { messageOf } from '@/lib/text/words';
import { startPages } from './pages';

export type WebOptions = Site & {
  root: string;
  host: string;
  port: number;
  isDevelopment: boolean;
};

/** Throws `Refused` for a request that must not reach Next. */
function guard(
  request: IncomingMessage,
  response: ServerResponse,
  path: string,
  options: WebOptions,
): void {
  const headers = securityHeaders(randomBytes(16).toString('base64'), options.isDevelopment);
  response.setHeaders(new Map(Object.entries(headers)));
  const { host, origin } = request.headers;
  const refusal = refusalOf({ path, host, origin }, options);
  if (refusal) throw refusal;
  if (path.startsWith('/api/') && !isRead(request)) {
    response.setHeader('allow', 'GET, HEAD');
    throw new Refused(405, 'method-not-allowed', 'The API only reads.');
  }
  if (!isDecodable(path))
    throw new Refused(400, 'bad-request', 'The path has a malformed % escape.');
  // Next takes its scripts' nonce from here, and compares an action's Origin with the forwarded host.
  request.headers['content-security-policy'] = headers['content-security-policy'];
  request.headers['x-forwarded-host'] =
    origin && origin === options.baseUrl ? new URL(origin).host : host;
}

function refuse(response: ServerResponse, error: unknown): void {
  if (!(error instanceof Refused) || response.headersSent) return void response.destroy();
  const { status, code, message } = error;
  response
    .writeHead(status, { 'content-type': 'application/json' })
    .end(JSON.stringify({ error: { code, message } }));
}

function isDecodable(path: string): boolean {
  try {
    decodeURIComponent(path);
    return true;
  } catch {
    return false;
  }
}

export async function startWebServer(options: WebOptions, gate: Gate): Promise<Server> {
  const { host, port } = options;
  const server = createServer();
  const handle = await startPages(options, server);
  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const [path = ''] = (request.url ?? '').split('?');
    guard(request, response, path, options);
    if (await gate.admits(request, response, path)) await handle(request, response);
  };
  server.on('request', (request, response) => {
    answer(request, response).catch((error: unknown) => refuse(response, error));
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const reason = messageOf(error).includes('EADDRINUSE')
      ? 'something else is using it'
      : messageOf(error);
    throw new InputError(
      `Cannot listen on port ${port} of ${host}: ${reason}. Pass another --port.`,
    );
  }
  return server;
}
