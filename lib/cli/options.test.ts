import { expect, it, vi } from 'vitest';
import { DAY } from '@/lib/text/time';
import { WAIT } from './live-commands';
import { defineCommand } from './options';
import { SERVE } from './serve-command';
import { TRACE } from './trace-command';

async function parse(args: string[], env = {}, definition = SERVE) {
  const run = vi.fn();
  await defineCommand(definition, { NODE_ENV: 'test', ...env }, run).parseAsync(args, {
    from: 'user',
  });
  return run.mock.calls[0]![0];
}

it('has the documented defaults', async () => {
  expect(await parse([])).toMatchObject({
    host: '127.0.0.1',
    port: 3000,
    retention: 30 * DAY,
    readOnly: false,
    namespace: [],
  });
});

it('reads environment variables, and gives flags precedence over them', async () => {
  const env = {
    TAGTRAIL_PORT: '1',
    TAGTRAIL_NAMESPACE: 'a, b',
    TAGTRAIL_CONTEXT: 'x',
    TAGTRAIL_READ_ONLY: 'true',
    TAGTRAIL_DEMO: 'false',
  };
  expect(await parse(['--port', '2', '--context', 'y', '--context', 'z'], env)).toMatchObject({
    port: 2,
    namespace: ['a', 'b'],
    context: ['y', 'z'],
    readOnly: true,
    demo: false,
  });
});

it('ignores what a Kubernetes Service named tagtrail injects', async () => {
  expect(await parse([], { TAGTRAIL_PORT: 'tcp://127.0.0.1:80' })).toMatchObject({ port: 3000 });
});

it.each([
  [['--port', '70000'], {}, /--port cannot be "70000"/],
  [['--retention', '30'], {}, /--retention .* such as 30d/],
  [['-n', 'a/b'], {}, /--namespace cannot be "a\/b"/],
  [['--base-url', 'https://example.com/path'], {}, /no path/],
  [[], { TAGTRAIL_READ_ONLY: 'maybe' }, /TAGTRAIL_READ_ONLY cannot be "maybe"/],
])('names the bad value in %j %j', async (args, env, message) => {
  await expect(parse(args, env)).rejects.toThrow(message);
});

it.each([
  [WAIT, '--image', 'web:1', 'api:1'],
  [WAIT, '--commit', 'aaaaaaa', 'bbbbbbb'],
  [TRACE, '--image', 'web:1', 'api:1'],
  [TRACE, '--commit', 'aaaaaaa', 'bbbbbbb'],
])('refuses a second subject instead of dropping the first (%#)', async (command, flag, a, b) => {
  await expect(parse([flag, a, flag, b], {}, command)).rejects.toThrow(
    `${flag} takes only one value, but was given "${a}" and "${b}". Run tagtrail ${command.name} once for each.`,
  );
  expect(Object.values(await parse([flag, a, flag, a], {}, command))).toContain(a);
});
