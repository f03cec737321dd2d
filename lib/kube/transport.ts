// One HTTP exchange with the API server. The Kubernetes client has no timeouts, so this owns them.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { fields, text } from '@/lib/flux/parse/fields';
import { redact } from '@/lib/text/redact';
import { formatDuration, SECOND } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import { KubeError } from './api';
import type { Credentials } from './credentials';

/** The Date header has whole seconds, so a smaller difference is noise. */
const SKEW_TOLERANCE = 2 * SECOND;

export type Call = {
  path: string;
  signal?: AbortSignal;
  /** For the whole exchange. */
  timeout: number;
  patch?: object;
  compressed?: boolean;
};

function bodyOf(response: IncomingMessage): Readable {
  const isCompressed = response.headers['content-encoding'] === 'gzip';
  // A failure reaches the reader through the stream that is returned.
  return (
    isCompressed ? pipeline(response, createGunzip(), () => undefined) : response
  ).setEncoding('utf8');
}

async function refusalOf(response: IncomingMessage): Promise<KubeError> {
  const status = response.statusCode ?? 0;
  const body = await readText(bodyOf(response));
  let message = `HTTP ${status} ${response.statusMessage ?? ''}`.trim();
  try {
    message = text(fields(JSON.parse(body)).message) || message;
  } catch {
    // A proxy's error page says no more than its status.
  }
  if (status === 401) message = 'The API server rejects the credentials (401); sign in again';
  const retryAfter = Number(response.headers['retry-after']) * SECOND || null;
  return new KubeError(status, redact(message).replace(/\.?$/, '.'), retryAfter);
}

export class Transport {
  private skew = 0;

  constructor(
    private readonly server: string,
    private readonly credentials: Credentials,
  ) {}

  now(): number {
    return Date.now() + this.skew;
  }

  /** The body of a successful answer, in pieces. */
  async *stream(call: Call): AsyncGenerator<string> {
    const deadline = new AbortController();
    const stop = (): void => deadline.abort();
    const timer = setTimeout(stop, call.timeout);
    call.signal?.addEventListener('abort', stop);
    try {
      call.signal?.throwIfAborted();
      const response = await this.authenticated(call, deadline.signal);
      if ((response.statusCode ?? 0) >= 300) throw await refusalOf(response);
      for await (const piece of bodyOf(response)) yield String(piece);
    } catch (error) {
      if (error instanceof KubeError) throw error;
      const address = redact(this.server);
      if (deadline.signal.aborted) {
        throw new KubeError(
          'timeout',
          `${address} did not answer within ${formatDuration(call.timeout)}.`,
        );
      }
      const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      throw new KubeError('network', `Cannot reach ${address} (${redact(reason)}).`);
    } finally {
      clearTimeout(timer);
      call.signal?.removeEventListener('abort', stop);
    }
  }

  private async authenticated(call: Call, signal: AbortSignal): Promise<IncomingMessage> {
    const options = this.credentials.options();
    const response = await this.send(call, options, signal);
    if (response.statusCode !== 401 || !this.credentials.renew(options)) return response;
    response.destroy();
    return this.send(call, this.credentials.options(), signal);
  }

  private send(
    call: Call,
    pending: Promise<RequestOptions>,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      let isSent = false;
      // Neither a plugin nor a proxy that is still connecting notices the signal.
      signal.addEventListener('abort', () =>
        reject(
          isSent
            ? new Error('aborted')
            : new KubeError('credentials', 'The credential plugin has not answered.'),
        ),
      );
      const start = (options: RequestOptions): void => {
        const headers = {
          ...options.headers,
          accept: 'application/json',
          'user-agent': 'tagtrail',
          ...(call.compressed && { 'accept-encoding': 'gzip' }),
          ...(call.patch && { 'content-type': 'application/merge-patch+json' }),
        };
        const request = this.server.startsWith('https:') ? httpsRequest : httpRequest;
        const method = call.patch ? 'PATCH' : 'GET';
        const sentAt = Date.now();
        isSent = true;
        request(this.server + call.path, { ...options, method, headers, signal }, (response) => {
          this.learnClock(response, sentAt);
          resolve(response);
        })
          .on('error', reject)
          .end(call.patch && JSON.stringify(call.patch));
      };
      pending.then(start).catch(reject);
    });
  }

  private learnClock({ headers }: IncomingMessage, sentAt: number): void {
    const stamped = Date.parse(headers.date ?? '');
    if (Number.isNaN(stamped)) return;
    // The header was stamped between sending and now, and rounded down.
    const [least, most] = [stamped - Date.now(), stamped + SECOND - sentAt];
    const fits = (skew: number): boolean =>
      skew >= least - SKEW_TOLERANCE && skew <= most + SKEW_TOLERANCE;
    if (!fits(this.skew)) this.skew = fits(0) ? 0 : least + SECOND / 2;
  }
}
