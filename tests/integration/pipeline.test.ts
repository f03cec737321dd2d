// `tagtrail wait` and MCP, from a kubeconfig and through a server that needs a token.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished } from 'vitest';
import { TOKENS } from '@/tests/lab/api-server';
import { Cluster } from '@/tests/lab/cluster';
import { stub } from '@/tests/lab/http-stub';
import { Served, tagtrail } from '@/tests/lab/tagtrail';
import { chain, IMAGE, stoppedAt, type Parts } from '@/tests/support/chain';
import { distinct } from '@/tests/support/manifests';

let cluster: Cluster;
let served: Served;

beforeAll(async () => {
  cluster = await Cluster.borrow('2.8');
  await cluster.grantTenant('other', ['list']);
  served = await Served.start('--kubeconfig', cluster.server.kubeconfig(), '--auth', 'token');
});
afterEach(() => cluster.reset());
afterAll(() => Promise.all([served?.stop(), cluster?.server.stop()]));

const objectsOf = (parts: Parts) =>
  distinct(chain(cluster.build, parts)).filter(({ kind }) => kind !== 'Lease');
const direct = () => ['--kubeconfig', cluster.server.kubeconfig(), '--no-markers'];
const wait = (tag: string, ...args: string[]) =>
  tagtrail(['wait', '--image', `${IMAGE}:${tag}`, ...args], {
    env: { TAGTRAIL_TOKEN: TOKENS.admin },
  });
async function create(parts: Parts) {
  await cluster.create(...objectsOf(parts));
  const headers = { authorization: `Bearer ${TOKENS.admin}` };
  await expect
    .poll(async () => (await fetch(`${served.url}/api/v1/versions`, { headers })).text())
    .toContain('"running":["');
}

it('waits through a failure that Flux retries and through lost answers, and ends when the tag serves', async () => {
  const failure = {
    reason: 'GitOperationFailed',
    message: 'non-fast-forward update: refs/heads/main',
    ago: '0',
  };
  await create(stoppedAt('committed', { selected: '0', automation: { failure } }));
  const relay = await stub((request, response) => {
    // Drop every second request, to simulate an unreliable network.
    if (relay.requests.length % 2 === 0) return void request.destroy();
    void fetch(served.url + request.url, {
      headers: { authorization: request.headers.authorization! },
    }).then(async (answer) =>
      response
        .writeHead(answer.status, { 'content-type': 'application/json' })
        .end(await answer.text()),
    );
  });
  onTestFinished(relay.stop);
  const waits = Promise.all([
    wait('1.1.0', ...direct(), '-o', 'json'),
    wait('1.1.0', '--server', relay.url),
  ]);
  // Ten requests take longer than `wait` needs to give up on a blocked tag, so this proves that it keeps waiting.
  await expect.poll(() => relay.requests.length).toBeGreaterThan(10);

  for (const manifest of objectsOf({ selected: '0' }).filter(
    ({ metadata }) => metadata.namespace === 'apps',
  )) {
    if (manifest.kind === 'Deployment') await cluster.patch(manifest, { spec: manifest.spec });
    await cluster.answer(manifest, { lastHandledReconcileAt: undefined });
  }
  const [own, remote] = await waits;
  expect([own.code, remote.code]).toEqual([0, 0]);
  expect(JSON.parse(own.stdout)).toMatchObject({
    outcome: 'reached',
    items: [{ tag: '1.1.0' }],
    findings: [],
  });
  expect(remote.stderr).toMatch(/web {2}selected.*not committed yet.*web {2}running/s);
});

it('tells blocked, timed out, superseded and reached apart', async () => {
  await create(
    stoppedAt('committed', {
      tags: ['1.1.0', '1.0.5', '1.0.0'],
      automation: { spec: { suspend: true } },
    }),
  );
  const remote = ['--server', served.url];
  const [blocked, absent, superseded, selected] = await Promise.all([
    wait('1.1.0', ...remote),
    wait('1.2.0', ...remote, '--timeout', '1s', '-o', 'json'),
    wait('1.0.5', ...remote),
    wait('1.1.0', ...remote, '--stage', 'selected'),
  ]);
  expect([blocked, absent, superseded, selected].map(({ code }) => code)).toEqual([1, 3, 4, 0]);
  expect(blocked.stdout).toContain('flux resume image update web');
  expect(JSON.parse(absent.stdout)).toMatchObject({
    outcome: 'timeout',
    items: [{ health: { label: 'Not seen' } }],
  });
});

it.each([
  [['--image', 'web'], TOKENS.admin, 'expected the IMAGE:TAG to wait for'],
  [['--image', 'absent:1'], TOKENS.admin, 'No policy follows absent'],
  [['--image', 'web:1'], 'wrong', 'does not accept the token'],
])('exits 2 for %j', async (args, TAGTRAIL_TOKEN, message) => {
  expect(
    await tagtrail(['wait', '--server', served.url, ...args], { env: { TAGTRAIL_TOKEN } }),
  ).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

it('answers in one MCP call why a tag is not running, on standard input and on the server', async () => {
  await create(stoppedAt('committed', { automation: { ran: '11h' } }));
  const overHttp = (token: string) =>
    new StreamableHTTPClientTransport(new URL('/mcp', served.url), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    });
  const overStdio = (...args: string[]) =>
    new StdioClientTransport({
      command: process.execPath,
      args: ['bin/tagtrail.js', 'mcp', ...args],
      env: { TAGTRAIL_TOKEN: TOKENS.admin },
      stderr: 'ignore',
    });
  async function whereIs(transport: Parameters<Client['connect']>[0]) {
    const client = new Client({ name: 'test', version: '0' });
    await client.connect(transport);
    onTestFinished(() => client.close());
    expect(
      (await client.listTools()).tools.map(({ annotations }) => annotations?.readOnlyHint),
    ).toEqual(Array(5).fill(true));
    return JSON.stringify(
      await client.callTool({ name: 'where_is_tag', arguments: { image: 'web:1.1.0' } }),
    );
  }

  for (const transport of [
    overHttp(TOKENS.admin),
    overStdio(...direct(), '--no-metrics'),
    overStdio('--server', served.url),
  ])
    expect(await whereIs(transport)).toMatch(
      /1\.1\.0 is stuck.*The app currently runs 1\.0\.0.*automation-stalled.*Fix: /,
    );
  expect(await whereIs(overHttp(TOKENS.tenant))).toContain('No app is named web');
  await expect(whereIs(overHttp('wrong'))).rejects.toThrow();
});
