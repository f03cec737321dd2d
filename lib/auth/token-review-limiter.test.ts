// The clock stands still in these tests, so a review starts only when a test lets time pass.
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { SECOND } from '@/lib/text/time';
import { as, serve, times } from '@/tests/support/guarded-server';
import { TokenReviewLimiter } from './token-review-limiter';

afterEach(() => void vi.useRealTimers());
beforeEach(() => void vi.useFakeTimers());

const PROXY = '127.0.0.1';

function client(headers: Record<string, string> = {}, remoteAddress = PROXY) {
  return { headers, socket: { remoteAddress, destroyed: false } };
}
const via = (hops: string) => client({ 'x-forwarded-for': hops });

function start() {
  const guesses = new TokenReviewLimiter();
  const seen = { reviews: 0, refusals: 0, owners: [] as string[] };
  const send = (from: ReturnType<typeof client>, owner: string | null = null) =>
    guesses
      .attempt(from, async () => ((seen.reviews += 1), owner))
      .then(
        (result) => result && seen.owners.push(result),
        () => (seen.refusals += 1),
      );
  return { seen, send };
}

it.each(['header', 'form'])(
  'lets someone sign in by %s after another client of the same proxy has sent bad tokens',
  async (way) => {
    vi.useRealTimers();
    const { ask } = await serve('token');
    await times(35, (index) => ask('/metrics', as(`bad${index}`)));
    const { status } = await (way === 'form'
      ? ask('/auth/sign-in', { method: 'POST', body: 'token=good' })
      : ask('/metrics', as('good')));
    expect(status).toBe(way === 'form' ? 303 : 200);
  },
);

it('reviews 30 bad tokens at once and then 10 a second, whatever addresses they claim', async () => {
  const { seen, send } = start();
  for (let index = 0; index < 1000; index += 1) void send(via(`client-${index}`));
  await vi.advanceTimersByTimeAsync(0);
  expect(seen).toMatchObject({ reviews: 30, refusals: 770 });
  await vi.advanceTimersByTimeAsync(5 * SECOND);
  expect(seen.reviews).toBe(80);
});

it.each([
  [
    'another address',
    (index: number) => client({ 'x-forwarded-for': `${index}` }, '127.0.0.2'),
    client(),
  ],
  ['another forwarded address', () => via('127.0.0.2'), via('127.0.0.3')],
  ['a client that forges hops', (index: number) => via(`${index}, 127.0.0.2`), via('127.0.0.3')],
  ['a client that claims their address', () => via('127.0.0.3, 127.0.0.2'), via('127.0.0.3')],
  [
    'a client whose port is forwarded',
    (index: number) => via(`127.0.0.2:${index}`),
    via('127.0.0.3:1'),
  ],
  ['a client behind two proxies', () => via('127.0.0.2, 127.0.0.9'), via('127.0.0.3, 127.0.0.9')],
  ['another program', () => client({ 'user-agent': 'curl' }), client({ 'user-agent': 'Firefox' })],
])(
  'gives a person one of the next two turns during a flood from %s',
  async (_, flooder, person) => {
    const { seen, send } = start();
    for (let index = 0; index < 500; index += 1) void send(flooder(index));
    void send(person, 'ada');
    for (let index = 500; index < 1000; index += 1) void send(flooder(index));
    await vi.advanceTimersByTimeAsync(SECOND / 5);
    expect(seen.owners).toEqual(['ada']);
  },
);

it('serves a person who cannot be told apart from a client that never stops guessing', async () => {
  const { seen, send } = start();
  const guess = (): Promise<unknown> => send(client()).then(guess);
  for (let connection = 0; connection < 50; connection += 1) void guess();
  await vi.advanceTimersByTimeAsync(10 * SECOND);
  void send(client(), 'ada');
  await vi.advanceTimersByTimeAsync(6 * SECOND);
  expect(seen).toMatchObject({ owners: ['ada'], refusals: 0 });
});

it('skips the review if the client has disconnected', async () => {
  const { seen, send } = start();
  const gone = client();
  for (let index = 0; index < 200; index += 1) void send(gone);
  gone.socket.destroyed = true;
  void send(client(), 'ada');
  await vi.advanceTimersByTimeAsync(SECOND / 10);
  expect(seen).toMatchObject({ reviews: 31, owners: ['ada'] });
});
