// Tests failures that a real API server cannot produce on demand. The other cases are in tests/integration.
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { HOUR, MINUTE } from '@/lib/text/time';
import { Discovery } from './discovery';
import { Feed } from './feed';
import { HttpApi } from './http-api';

const EMPTY_LIST = JSON.stringify({ metadata: { resourceVersion: '1' }, items: [] });
const POLL = { timeout: 30_000 };

async function feedFrom(listener: RequestListener, kind: 'Lease' | 'ImagePolicy' = 'Lease') {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stopping = new AbortController();
  onTestFinished(() => {
    stopping.abort();
    server.close().closeAllConnections();
    vi.useRealTimers();
  });
  const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const api = new HttpApi({ name: 'stand-in', context: null, userName: '', user: {}, cluster });
  const sink = {
    listed: vi.fn(),
    changed: vi.fn(),
    alive: vi.fn(),
    absent: vi.fn(),
    failed: vi.fn(),
  };
  return {
    api,
    sink,
    feed: new Feed(
      api,
      new Discovery(api, stopping.signal),
      { kind, namespace: null },
      sink,
      stopping.signal,
    ),
  };
}

it("keeps time by the server's clock", async () => {
  const { api, feed, sink } = await feedFrom((_, response) =>
    response.setHeader('date', new Date(Date.now() - 10 * MINUTE).toUTCString()).end(EMPTY_LIST),
  );
  await feed.readOnce();
  expect(Math.round((Date.now() - api.now()) / MINUTE)).toBe(10);
  expect(Math.round((Date.now() - sink.listed.mock.calls[0]![2]) / MINUTE)).toBe(10);
});

it('tries again when it is throttled', async () => {
  let requests = 0;
  const { feed, sink } = await feedFrom((_, response) =>
    (requests += 1) === 1
      ? response.writeHead(429, { 'retry-after': '1' }).end()
      : response.end(EMPTY_LIST),
  );
  await feed.readOnce();
  expect(sink.listed).toHaveBeenCalledOnce();
});

it.each([
  [200, 'not from a Kubernetes API server'],
  [404, 'HTTP 404'],
])(
  'does not take a web server that answers %d for a cluster without Flux',
  async (status, message) => {
    const { feed, sink } = await feedFrom(
      (_, response) => response.writeHead(status).end('<html>'),
      'ImagePolicy',
    );
    await feed.readOnce();
    expect(sink.absent).not.toHaveBeenCalled();
    expect(sink.failed).toHaveBeenCalledWith('failing', expect.stringContaining(message));
  },
);

it('lists again, and does not count the feed as live, when watches close immediately', async () => {
  let watches = 0;
  const { feed, sink } = await feedFrom(({ url }, response) =>
    response.end(url!.includes('watch=') && (watches += 1) ? '' : EMPTY_LIST),
  );
  void feed.follow();
  await expect.poll(() => sink.listed.mock.calls.length, POLL).toBeGreaterThan(1);
  expect(watches).toBeLessThan(5);
  expect(sink.alive).not.toHaveBeenCalled();
});

it('lists again after the machine wakes from sleep, instead of trusting buffered events', async () => {
  let hasSlept = false;
  const { feed, sink } = await feedFrom(({ url }, response) => {
    if (!url!.includes('watch=')) return response.end(EMPTY_LIST);
    if (hasSlept) return;
    hasSlept = true;
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 8 * HOUR, shouldAdvanceTime: true });
    response.sendDate = false;
    response.write(
      `${JSON.stringify({ type: 'ADDED', object: { metadata: { name: 'old-news' } } })}\n`,
    );
  });
  void feed.follow();
  await expect.poll(() => sink.listed.mock.calls.length, POLL).toBe(2);
  expect(sink.alive).not.toHaveBeenCalled();
});

describe('a list with several pages', () => {
  const page = (names: string[], next?: string) =>
    JSON.stringify({
      metadata: { resourceVersion: '7', continue: next },
      items: names.map((name) => ({ metadata: { name, namespace: 'flux-system' } })),
    });

  /** The cache is behind etcd: it lacks one Lease, and has one that was just deleted. */
  async function listTwice(hasCacheVersionExpired: boolean) {
    const { feed, sink } = await feedFrom(({ url }, response) => {
      const query = new URL(url!, 'http://127.0.0.1').searchParams;
      const next = query.get('continue');
      if (next === 'cache' && hasCacheVersionExpired) response.writeHead(410).end('{}');
      else if (next) response.end(page(next === 'cache' ? ['b'] : ['b', 'new']));
      else if (query.has('resourceVersion')) response.end(page(['a', 'deleted'], 'cache'));
      else response.end(page(['a'], 'etcd'));
    });
    await feed.readOnce();
    await feed.readOnce();
    return sink.listed.mock.calls.map(([, objects]) =>
      objects.map(({ name }: { name: string }) => name).join(),
    );
  }

  it("comes from the API server's cache the first time, and from etcd afterwards", async () => {
    expect(await listTwice(false)).toEqual(['a,deleted,b', 'a,b,new']);
  });

  it("starts again from etcd if the cache's version has expired", async () => {
    expect(await listTwice(true)).toEqual(['a,b,new', 'a,b,new']);
  });
});
