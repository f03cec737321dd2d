import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { HOUR, MINUTE } from '@/lib/text/time';
import { as, errorOf, serve } from '@/tests/support/guarded-server';
import { NOBODY } from './caller';
import { LocalToken } from './local-token';
import * as socketOwner from './socket-owner';

const TOKEN = 'the-token-of-the-owner';
const FILE = '/home/<ada>/tagtrail/local-token';
const HOST = 'localhost:3000';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => void (vi.useRealTimers(), vi.restoreAllMocks()));

async function serveLocal(value = TOKEN, baseUrl: string | null = null) {
  const localToken = new LocalToken(value, FILE);
  const server = await serve('local', { localToken, baseUrl });
  const signIn = async (host = HOST) =>
    (await server.ask(`/?token=${value}`, { headers: { host } })).headers['set-cookie']![0]!;
  const statusWith = async (cookie: string, host = HOST) =>
    (await server.ask('/api/v1/apps', { headers: { host, cookie: cookie.split(';')[0]! } })).status;
  return { ...server, localToken, signIn, statusWith };
}

it.each([
  ['GET', '/api/v1/findings'],
  ['GET', `/api/v1/findings?token=${TOKEN}`],
  ['GET', '/api/ui/stream'],
  ['GET', '/metrics'],
  ['POST', '/mcp'],
  ['POST', '/'],
  ['POST', '/healthz'],
  ['POST', '/share/public'],
])('answers %s %s with a 401 that says where the token is', async (method, path) => {
  const { ask } = await serveLocal();
  for (const sent of [{}, as(''), as(TOKEN.slice(0, -1)), as(`${TOKEN}x`)]) {
    const { status, body } = await ask(path, { method, ...sent });
    expect([status, errorOf(body).message]).toEqual([401, expect.stringContaining(FILE)]);
  }
});

it('shows a visitor where the token is, and returns them to their page once they paste it', async () => {
  const { ask, statusWith } = await serveLocal();
  // A proxy in front may use Basic authentication of its own.
  const { headers } = await ask('/share/private', { headers: { authorization: 'Basic YTpi' } });
  expect(headers.location).toBe('/auth/sign-in?next=%2Fshare%2Fprivate');
  expect((await ask(headers.location!)).body).toContain('/home/&#60;ada&#62;/tagtrail/local-token');

  const paste = (token: string) =>
    ask('/auth/sign-in', {
      method: 'POST',
      headers: { host: HOST },
      body: new URLSearchParams({ token, next: '/share/private' }).toString(),
    });
  for (const wrong of ['', 'wrong']) {
    const refused = await paste(wrong);
    expect([refused.status, refused.headers['set-cookie']]).toEqual([401, undefined]);
  }
  const accepted = await paste(` ${TOKEN}\r\n`);
  expect(accepted.headers.location).toBe('/share/private');
  expect(await statusWith(accepted.headers['set-cookie']![0]!)).toBe(200);
});

it.each([
  [`/?token=${TOKEN}`, '/', true],
  [`/apps?owner=a&token=${TOKEN}&q=b`, '/apps?owner=a&q=b', true],
  [`//example.com/?token=${TOKEN}`, '/', true],
  ['/apps?token=of-another-server', '/auth/sign-in?next=%2Fapps&refused=1', false],
  ['/?token=', '/auth/sign-in?refused=1', false],
])('removes the token from the URL %s', async (link, location, isSignedIn) => {
  const { headers } = await (await serveLocal()).ask(link);
  expect([headers.location, 'set-cookie' in headers]).toEqual([location, isSignedIn]);
});

it('keeps a session through a restart, until it expires or the token changes', async () => {
  const cookie = await (await serveLocal()).signIn();
  expect(cookie).toMatch(/Max-Age=3600; Path=\/; HttpOnly; SameSite=Lax$/);
  const restarted = await serveLocal();
  expect(await restarted.statusWith(cookie)).toBe(200);
  expect(await (await serveLocal('a-different-local-token')).statusWith(cookie)).toBe(401);
  vi.advanceTimersByTime(HOUR);
  expect(await restarted.statusWith(cookie)).toBe(401);
  expect(await restarted.statusWith(cookie.replace(/=\d+/, `=${Date.now() + HOUR}`))).toBe(401);
});

it('gives each port its own cookie, which is not the token and works nowhere else', async () => {
  const { ask, signIn, statusWith } = await serveLocal();
  const [cookie, other] = [await signIn(), await signIn('localhost:3001')];
  const [name, value] = cookie.split(/[=;]/) as [string, string];
  expect(other.split('=')[0]).not.toBe(name);
  expect(cookie).not.toContain(TOKEN);
  expect(await statusWith(cookie.replace('3000', '3001'), 'localhost:3001')).toBe(401);
  expect((await ask('/metrics', as(value))).status).toBe(401);
});

it('refuses a cookie that another user of the machine sends', async () => {
  const { signIn, statusWith } = await serveLocal();
  const user = vi.spyOn(socketOwner, 'findSocketOwner').mockResolvedValue('1000');
  const cookie = await signIn();
  expect(await statusWith(cookie)).toBe(200);
  for (const other of ['1001', null]) {
    user.mockResolvedValue(other);
    expect(await statusWith(cookie)).toBe(401);
  }
});

it('marks the cookie Secure at an https --base-url, but not on loopback', async () => {
  const { signIn, statusWith } = await serveLocal(TOKEN, 'https://tagtrail.example.com');
  const cookie = await signIn('tagtrail.example.com');
  expect(cookie).toMatch(/^__Host-.*Secure/);
  expect(await statusWith(cookie, 'tagtrail.example.com')).toBe(200);
  expect(await signIn()).not.toContain('Secure');
});

it('accepts a temporary token for 15 minutes', async () => {
  const { ask, localToken } = await serveLocal();
  const link = `/?token=${localToken.issueTemporary()}`;
  expect((await ask(link)).headers.location).toBe('/');
  vi.advanceTimersByTime(15 * MINUTE);
  expect((await ask(link)).headers.location).toBe('/auth/sign-in?refused=1');
});

it('identifies the owner to Next without passing the token, and grants no access on public paths', async () => {
  const { access, ask } = await serveLocal();
  const callerOf = async (path: string) => {
    const { status, body } = await ask(path, as(TOKEN));
    expect([status, body.includes(TOKEN)]).toEqual([200, false]);
    return access.callerFor({ token: body.replace('Bearer ', '') || null, session: null });
  };
  expect((await callerOf('/')).seesAllOf('one')).toBe(true);
  expect(await callerOf('/_next/static/missing.js')).toBe(NOBODY);
});
