// Tests responses that a real Prometheus cannot produce on demand. The other cases are in tests/integration.
import type { RequestListener } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { buildDatedDump, buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { MIB } from '@/lib/text/quantity';
import { stub } from '@/tests/lab/http-stub';
import { briefly, evaluateDump, NOW, parseAll } from '@/tests/support/cases';
import { builderFor } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { PrometheusSource } from './prometheus-source';
import { readMetricsOnce } from './read-once';
import { SeriesBuilder } from './series-builder';

const NAME = 'image-automation-controller';

async function expectBlindSpot(listener: RequestListener, words: string) {
  const { url, stop } = await stub(listener);
  onTestFinished(stop);
  const b = builderFor('2.8', () => NOW);
  const dump = buildDatedDump(parseAll([...running(b, NAME), b.git(), b.automation()]), NOW, []);
  const metrics = await readMetricsOnce(new PrometheusSource({ url }), dump.snapshot);
  const { findings, blindSpots } = evaluateDump(dump, metrics);
  expect(briefly(findings)).toEqual([]);
  expect(blindSpots.filter(({ source }) => source === 'metrics')).toMatchObject([
    { message: expect.stringContaining(words) },
  ]);
}

const success = (data: object, more = {}) => JSON.stringify({ status: 'success', data, ...more });
it.each<[string, number, string, string]>([
  ['a sign-in page', 200, '<html>Sign in</html>', 'not from a Prometheus query API'],
  [
    'JSON of another shape',
    200,
    success({ resultType: 'matrix', result: [{ metric: 1 }] }),
    'not from a Prometheus query API',
  ],
  ['a switch of protocols', 101, '', 'Cannot read Prometheus'],
  ['a redirect', 302, '', 'redirects'],
  ['a wrong prefix', 404, 'not found', 'check the path prefix'],
  [
    'a refused query',
    422,
    JSON.stringify({ status: 'error', error: 'query would load too many samples' }),
    'too many samples',
  ],
  [
    'a warning',
    200,
    success({ resultType: 'matrix', result: [] }, { warnings: ['store is down'] }),
    'incomplete data: store is down',
  ],
  [
    'a partial answer from VictoriaMetrics',
    200,
    success({ resultType: 'matrix', result: [] }, { isPartial: true }),
    'incomplete data: some of its storage nodes did not answer',
  ],
  [
    'no series',
    200,
    success({ resultType: 'matrix', result: null }),
    `no current metrics from the leader pod of ${NAME}`,
  ],
  [
    'values that are no numbers',
    200,
    success({
      resultType: 'matrix',
      result: ['', ' ', 'many', '-1', '+Inf', '0x10'].map((value) => ({
        metric: { pod: `${NAME}-0`, namespace: 'flux-system', name: 'imageupdateautomation' },
        values: [[NOW / 1000, value]],
      })),
    }),
    `no current metrics from the leader pod of ${NAME}`,
  ],
])('reports %s as a blind spot', (_, status, body, words) =>
  expectBlindSpot(
    (_incoming, response) =>
      response
        .writeHead(status, status === 101 ? { connection: 'upgrade', upgrade: 'other' } : {})
        .end(body),
    words,
  ),
);

it.each<[string, RequestListener]>([
  ['breaks off', (_, response) => response.write('{"status":', () => response.destroy())],
  [
    'is not the gzip it claims',
    (_, response) => response.setHeader('content-encoding', 'gzip').end('{}'),
  ],
])('reports a response that %s as a blind spot', (_, listener) =>
  expectBlindSpot(listener, 'Cannot read Prometheus'),
);

it('refuses an answer that would cost too much to parse, without waiting for its end', () =>
  expectBlindSpot((_, response) => void response.write(' '.repeat(9 * MIB)), 'larger than 8 MiB'));

it('rejects responses that together have too many samples', () => {
  const builder = new SeriesBuilder(
    buildDumpSnapshot(
      parseAll(
        running(
          builderFor('2.8', () => NOW),
          NAME,
        ),
      ),
      NOW,
    ),
  );
  const samples = Array(100_000).fill([NOW, 1]);
  const addPods = () => {
    for (let pod = 0; pod < 13; pod += 1)
      builder.add('goroutines', { pod: `${NAME}-${pod}` }, samples);
  };
  expect(addPods).toThrow('more than 1,200,000 samples');
  expect(builder.build()).toEqual([]);
});
