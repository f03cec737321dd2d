// Tests that only the user who started a local server can use it.
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { Cluster } from '../lab/cluster';
import { stub } from '../lab/http-stub';
import { fetchAsVisitor } from '../lab/local-tokens';
import { callAction } from '../lab/server-actions';
import { Served, tagtrail } from '../lab/tagtrail';

const TOKEN = 'a-token-that-the-owner-chose';

let cluster: Cluster;
let served: Served;
let chat: Awaited<ReturnType<typeof stub>>;
const messages: string[] = [];

beforeAll(async () => {
  cluster = await Cluster.borrow('2.4');
  await cluster.installFlux();
  await cluster.create(cluster.build.automation('web', { ran: '11h' }));
  chat = await stub((request, response) => {
    request.on('data', (piece) => messages.push(String(piece))).on('end', () => response.end());
  });
  served = await Served.start(...connection(), '--slack-webhook-url', chat.url, '--public-links');
});
afterAll(() => Promise.all([served?.stop(), chat?.stop(), cluster?.server.stop()]));

const connection = () => ['--kubeconfig', cluster.server.kubeconfig()];
const visit = (path: string, init: RequestInit = {}, { url } = served) =>
  fetchAsVisitor(url + path, { redirect: 'manual', ...init });

it('shows a visitor nothing and lets them change nothing', async () => {
  const expected = {
    '/': 303,
    '/clusters/lab/automations/apps/web': 303,
    '/api/v1/findings': 401,
    '/api/ui/overview': 401,
    '/api/ui/stream': 401,
    '/metrics': 401,
    '/mcp': 401,
    '/healthz': 200,
    '/readyz': 200,
  };
  for (const [path, status] of Object.entries(expected))
    expect([path, (await visit(path)).status]).toEqual([path, status]);
  expect(await (await visit('/_next/static/missing.js')).text()).not.toMatch(/operator|apps\/web/);
  expect(await callAction(served.url, 'revokeAction', [1], { cookie: 'a=b' })).toEqual({
    status: 401,
  });
});

it('signs in with the printed link, and keeps the token and the session through a restart', async () => {
  await expect.poll(() => served.program.output()).toContain('?token=');
  const [link] = /\/\?token=\w+/.exec(served.program.output())!;
  const { headers } = await visit(link);
  expect(headers.get('location')).toBe('/');
  expect(headers.get('set-cookie')).toContain(`Max-Age=${30 * 24 * 3600};`);
  const [token, cookie] = [served.localToken, headers.get('set-cookie')!.split(';')[0]!];

  await served.program.stop('SIGTERM');
  await served.launch();
  expect(served.localToken).toBe(token);
  expect(await (await visit('/', { headers: { cookie } })).text()).toContain('Stalled');
  expect((await visit('/metrics', { headers: served.headers })).status).toBe(200);
});

it('opens only public links to a visitor, and keeps the token out of links, chat and the log', async () => {
  const incidents = () => served.json<{ items: { id: string }[] }>('/api/v1/incidents');
  await expect.poll(async () => (await incidents()).items.length).toBe(1);
  const query = { subject: 'incident', id: (await incidents()).items[0]!.id };
  const share = async (isPublic: boolean) =>
    visit((await callAction(served.url, 'shareAction', [{ query, isPublic }])).path!);
  const [open, closed, unknown] = [await share(true), await share(false), await visit('/share/x')];
  expect([open.status, closed.status, unknown.status]).toEqual([200, 303, 404]);
  await expect.poll(() => messages.join('')).toContain(served.url);
  for (const text of [await open.text(), await served.html('/status'), messages.join('')])
    expect(text).not.toMatch(new RegExp(`${served.localToken}|[?]token=`));
  expect(served.program.output()).not.toContain(served.localToken);
});

it('tells a command where the token is, and answers it with TAGTRAIL_TOKEN', async () => {
  const wait = async (TAGTRAIL_TOKEN: string) =>
    (
      await tagtrail(['wait', '--server', served.url, '--image', 'absent:1'], {
        env: { TAGTRAIL_TOKEN },
      })
    ).stderr;
  expect(await wait('')).toMatch(/Set TAGTRAIL_TOKEN.*tagtrail\/local-token/);
  expect(await wait(`${served.localToken}\r\n`)).toContain('No policy follows absent');
});

it('uses --local-token instead of the saved token, and never prints it', async () => {
  const own = await Served.start(...connection(), '--local-token', `${TOKEN}\r`);
  onTestFinished(() => own.stop());
  expect((await visit('/metrics', { headers: own.headers }, own)).status).toBe(200);
  const refused = await visit('/metrics', { headers: served.headers }, own);
  expect([refused.status, await refused.text()]).toEqual([
    401,
    expect.stringContaining('TAGTRAIL_LOCAL_TOKEN'),
  ]);
  expect(own.program.output()).not.toContain(TOKEN);
});

it.each([
  [['--local-token', ''], '--local-token is not valid: expected 16 to'],
  [['--local-token', 'hunter2'], '--local-token is not valid: expected 16 to'],
  [['--local-token', TOKEN, '--auth', 'none'], 'has no effect with --auth none'],
])('does not start with %j', async (args, message) => {
  const { code, stderr } = await tagtrail(['serve', '--port', '0', ...connection(), ...args]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/hunter2|owner-chose/);
});
