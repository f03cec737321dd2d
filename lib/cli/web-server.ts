// The HTTP server around Next. Guarding here covers pages, actions and static files alike.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { refusalOf, securityHeaders } from '@/lib/auth/request-guard';
import { InputError } from '@/lib/text/input-error';
import { messageOf } from '@/lib/text/words';
import { startPages } from './pages';

export type WebOptions = {
  root: string;
  host: string;
  port: number;
  baseUrl: string | null;
  isDevelopment: boolean;
};

function refuse(
  response: ServerResponse,
  status: number,
  error: { code: string; message: string },
): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
}

/** Answers a request that must not reach Next, and returns whether it did. */
function guard(request: IncomingMessage, response: ServerResponse, options: WebOptions): boolean {
  const headers = securityHeaders(randomBytes(16).toString('base64'), options.isDevelopment);
  response.setHeaders(new Map(Object.entries(headers)));
  const { host, origin } = request.headers;
  const [path = ''] = (request.url ?? '').split('?');
  const refusal = refusalOf({ path, host, origin }, options.baseUrl);
  if (refusal) {
    refuse(response, 403, refusal);
  } else if (path.startsWith('/api/') && request.method !== 'GET' && request.method !== 'HEAD') {
    refuse(response.setHeader('allow', 'GET, HEAD'), 405, {
      code: 'method-not-allowed',
      message: 'The API only reads.',
    });
  } else if (!isDecodable(path)) {
    refuse(response, 400, { code: 'bad-request', message: 'The path has a malformed % escape.' });
  }
  // Next takes its scripts' nonce from here, and compares an action's Origin with the forwarded host.
  request.headers['content-security-policy'] = headers['content-security-policy'];
  request.headers['x-forwarded-host'] =
    origin && origin === options.baseUrl ? new URL(origin).host : host;
  return response.writableEnded;
}

function isDecodable(path: string): boolean {
  try {
    decodeURIComponent(path);
    return true;
  } catch {
    return false;
  }
}

export async function startWebServer(options: WebOptions): Promise<Server> {
  const { host, port } = options;
  const server = createServer();
  const handle = await startPages(options, server);
  server.on('request', (request, response) => {
    if (!guard(request, response, options))
      handle(request, response).catch(() => response.destroy());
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
