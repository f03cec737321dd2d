// Bounds how large a request may be, and how long it may take to arrive.
import type { IncomingMessage, ServerOptions } from 'node:http';
import { RequestRefusedError } from '@/lib/auth/request-guard';
import { MINUTE, SECOND } from '@/lib/text/time';

const KB = 1024;
const MAX_URL_LENGTH = 16 * KB;
const MAX_HEADERS_SIZE = 64 * KB;
const MAX_BODY_SIZE = 64 * KB;

/** The timeouts apply only while a request is being received, so they do not cut off an event stream. */
export const SERVER_LIMITS: ServerOptions = {
  maxHeaderSize: MAX_HEADERS_SIZE,
  headersTimeout: 20 * SECOND,
  requestTimeout: 30 * SECOND,
  connectionsCheckingInterval: 2 * SECOND,
  // A proxy returns 502 if the server closes a connection just as the proxy reuses it. This timeout exceeds
  // the longest known proxy idle time, which is ten minutes for Google's load balancers.
  keepAliveTimeout: 11 * MINUTE,
};

function tooLarge(status: number, what: string, limit: number): RequestRefusedError {
  return new RequestRefusedError(
    status,
    'too-large',
    `The request is too large. Its ${what} must not exceed ${limit / KB} KB.`,
  );
}

/** Chooses the error response for a request that Node could not parse, or that timed out. */
export function refusalOfClientError({ code }: NodeJS.ErrnoException): RequestRefusedError {
  if (code === 'HPE_HEADER_OVERFLOW') return tooLarge(431, 'URL and headers', MAX_HEADERS_SIZE);
  return code === 'ERR_HTTP_REQUEST_TIMEOUT'
    ? new RequestRefusedError(408, 'timeout', 'The request took too long to arrive.')
    : new RequestRefusedError(400, 'bad-request', 'The request is not valid HTTP.');
}

/** Reads a chunked body to measure it, and puts it back for the handler. */
function isChunkedTooLarge(request: IncomingMessage): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const pieces: Buffer[] = [];
    let size = 0;
    const take = (): void => {
      while (request.readableLength > 0) {
        const piece = request.read() as Buffer;
        pieces.push(piece);
        size += piece.length;
      }
      const isTooLarge = size > MAX_BODY_SIZE;
      if (!isTooLarge && !request.complete) return;
      request.off('readable', take).off('error', reject);
      // Discard the rest of an oversized body. Closing the connection while the client is still sending would
      // lose the error response.
      if (isTooLarge) request.resume();
      else if (size > 0) request.unshift(Buffer.concat(pieces));
      resolve(isTooLarge);
    };
    request.on('readable', take).on('error', reject);
  });
}

export async function refuseOversized(request: IncomingMessage): Promise<void> {
  const { url = '', headers } = request;
  if (url.length > MAX_URL_LENGTH) throw tooLarge(414, 'URL', MAX_URL_LENGTH);
  const isTooLarge = headers['transfer-encoding']
    ? await isChunkedTooLarge(request)
    : Number(headers['content-length']) > MAX_BODY_SIZE;
  if (isTooLarge) throw tooLarge(413, 'body', MAX_BODY_SIZE);
}
