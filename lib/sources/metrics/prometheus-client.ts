// Runs range queries against Prometheus, or any server with a compatible query API.
import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import type { Window } from '@/lib/analysis/series/series';
import { startDeadline, httpGet } from '@/lib/sources/net/http';
import { limitTextSize } from '@/lib/text/lines';
import { MIB } from '@/lib/text/quantity';
import { redact } from '@/lib/text/redact';
import { SECOND } from '@/lib/text/time';
import { parseSampleValue } from './sample-value';
import type { Labels } from './series-builder';

const TIMEOUT = 15 * SECOND;
/**
 * Responses are limited in size, because parsing one blocks the server and takes ten times its size in
 * memory.
 */
const LARGEST_ANSWER_MIB = 8;
const LONGEST_MESSAGE = 300;

export type PrometheusSettings = {
  url: string;
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  passwordFile?: string;
  headers?: Record<string, string>;
  caFile?: string;
  selector?: string;
};

export type Matrix = { labels: Labels; samples: [at: number, value: number][] }[];

function isSample(sample: unknown): boolean {
  return Array.isArray(sample) && typeof sample[0] === 'number' && typeof sample[1] === 'string';
}

const answerSchema = z.discriminatedUnion('status', [
  z.object({ status: z.literal('error'), error: z.string() }),
  z.object({
    status: z.literal('success'),
    warnings: z.array(z.string()).nullish(),
    /** VictoriaMetrics sets this for an incomplete result, where Prometheus would add a warning. */
    isPartial: z.boolean().nullish(),
    data: z.object({
      resultType: z.literal('matrix'),
      result: z
        .array(
          z.object({
            metric: z.record(z.string(), z.string()),
            // A plain function validates the samples, because a zod schema takes seconds for a few hundred
            // thousand of them.
            values: z
              .custom<[number, string][]>(
                (values) => Array.isArray(values) && values.every(isSample),
              )
              .default([]),
          }),
        )
        .nullable(),
    }),
  }),
]);

/** Returns the base URL of Prometheus, without credentials or query parameters. */
export function addressOf({ url }: PrometheusSettings): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/(\/api\/v1(\/query(_range)?)?)?\/*$/, '');
}

/** Files are read for each request, so a rotated token is picked up. */
async function authorizationOf(settings: PrometheusSettings): Promise<string | null> {
  const read = async (file?: string): Promise<string | undefined> =>
    file && (await readFile(file, 'utf8')).trim();
  const token = settings.token ?? (await read(settings.tokenFile));
  if (token) return `Bearer ${token}`;
  const url = new URL(settings.url);
  const username = settings.username ?? decodeURIComponent(url.username);
  const password =
    settings.password ?? (await read(settings.passwordFile)) ?? decodeURIComponent(url.password);
  return username ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : null;
}

async function optionsOf(settings: PrometheusSettings): Promise<RequestOptions> {
  const authorization = await authorizationOf(settings);
  return {
    headers: {
      accept: 'application/json',
      ...(authorization && { authorization }),
      ...settings.headers,
    },
    ca: settings.caFile && (await readFile(settings.caFile)),
  };
}

function describeBadResponse(status: number): string {
  if (status === 401 || status === 403) return `it rejected the credentials (${status})`;
  if (status >= 300 && status < 400)
    return `it redirects (${status}); use the URL that it redirects to, or add credentials if it redirects to a sign-in page`;
  if (status === 404) return 'it has no query API at that URL (404); check the path prefix';
  return status === 200
    ? 'the response is not from a Prometheus query API'
    : `it responded with HTTP ${status}`;
}

function decode(
  status: number,
  body: string,
): Extract<z.infer<typeof answerSchema>, { status: 'success' }> {
  let answer: z.infer<typeof answerSchema>;
  try {
    answer = answerSchema.parse(JSON.parse(body));
  } catch {
    throw new Error(describeBadResponse(status));
  }
  if (answer.status === 'error') throw new Error(answer.error);
  return answer;
}

export class PrometheusClient {
  constructor(private readonly settings: PrometheusSettings) {}

  /** On failure, the error message has credentials removed and is safe to show to users. */
  async queryRange(
    query: string,
    { from, to, step }: Window,
    signal?: AbortSignal,
  ): Promise<{ matrix: Matrix; warnings: string[] }> {
    const search = new URL(this.settings.url).searchParams;
    for (const [name, value] of Object.entries({ start: from, end: to, step }))
      search.set(name, String(value / SECOND));
    search.set('query', query);
    const deadline = startDeadline(TIMEOUT, signal);
    try {
      const { status, body } = await httpGet(
        `${addressOf(this.settings)}/api/v1/query_range?${search.toString()}`,
        {
          ...(await optionsOf(this.settings)),
          signal: deadline.signal,
        },
      );
      let text = '';
      const tooLargeMessage = `the response is larger than ${LARGEST_ANSWER_MIB} MiB; if this Prometheus stores metrics for several clusters, pass --prometheus-selector`;
      for await (const piece of limitTextSize(LARGEST_ANSWER_MIB * MIB, body, tooLargeMessage))
        text += piece;
      const { data, warnings, isPartial } = decode(status, text);
      await nextTurn();
      const matrix = (data.result ?? []).map(({ metric, values }) => ({
        labels: metric,
        samples: values
          .map(([seconds, value]): [number, number] => [
            Math.round((seconds * SECOND) / step) * step,
            parseSampleValue(value),
          ])
          .filter(([at]) => at >= from && at <= to),
      }));
      const partial = isPartial ? ['some of its storage nodes did not answer'] : [];
      return { matrix, warnings: [...(warnings ?? []).map(sanitizeMessage), ...partial] };
    } catch (error) {
      throw new Error(sanitizeMessage(deadline.explain(error)));
    } finally {
      deadline.end();
    }
  }
}

function sanitizeMessage(message: string): string {
  return redact(message).slice(0, LONGEST_MESSAGE).replace(/\.$/, '');
}
