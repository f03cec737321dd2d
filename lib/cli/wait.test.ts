import { expect, onTestFinished, test, vi } from 'vitest';
import { SECOND } from '@/lib/text/time';
import { stub } from '@/tests/lab/http-stub';
import { runCommand } from '@/tests/support/command';

/** Each failure takes half a minute on the command's clock, as a request that times out does. */
async function waitThroughFailures(failures: number) {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  let requests = 0;
  const server = await stub((_, response) => {
    const fails = ++requests <= failures;
    if (fails) vi.advanceTimersByTime(30 * SECOND);
    const body = fails
      ? { error: { message: 'The cluster did not answer.' } }
      : { outcome: 'reached', items: [], findings: [] };
    response.writeHead(fails ? 503 : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(body));
  });
  const result = await runCommand(['wait', '--image', 'web:1.2.0', '--server', server.url]);
  return { ...result, requests };
}

test('a first request that fails slowly is tried again', async () => {
  expect(await waitThroughFailures(1)).toMatchObject({
    code: 0,
    requests: 2,
    stderr: expect.stringContaining('The cluster did not answer. Trying again.'),
  });
});

test('a wait that gets no first answer gives up long before its timeout', async () => {
  expect(await waitThroughFailures(Infinity)).toMatchObject({ code: 2, requests: 2 });
});
