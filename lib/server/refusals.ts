// Sends the error response for a request that is refused before it reaches Next.
import { STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { RequestRefusedError } from '@/lib/auth/request-guard';
import { noticeHtml } from '@/lib/features/share/html';

function jsonOf({ code, message }: RequestRefusedError): string {
  return JSON.stringify({ error: { code, message } });
}

function wantsPage({ url = '', headers }: IncomingMessage): boolean {
  return !url.startsWith('/api/') && (headers.accept?.includes('text/html') ?? false);
}

export function refuse(request: IncomingMessage, response: ServerResponse, error: unknown): void {
  if (!(error instanceof RequestRefusedError) || response.headersSent)
    return void response.destroy();
  const [type, body] = wantsPage(request)
    ? ['text/html; charset=utf-8', noticeHtml('This page cannot be opened', error.message)]
    : // Next lets a server action's caller read no other type.
      [request.headers['next-action'] ? 'text/plain' : 'application/json', jsonOf(error)];
  response
    .writeHead(error.status, {
      ...error.headers,
      'content-type': type,
      'cache-control': 'no-store',
    })
    .end(body);
}

/** Writes an error response directly to the socket, for cases in which Node provides no response object. */
export function refuseConnection(socket: Duplex, refusal: RequestRefusedError): void {
  const body = jsonOf(refusal);
  const head = [
    `HTTP/1.1 ${refusal.status} ${STATUS_CODES[refusal.status]}`,
    'connection: close',
    'content-type: application/json',
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  socket.end(`${head.join('\r\n')}\r\n\r\n${body}`, () => socket.destroy());
}
