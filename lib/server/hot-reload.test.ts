import { expect, it } from 'vitest';
import { LocalToken } from '@/lib/auth/local-token';
import { serve } from '@/tests/support/guarded-server';
import { guardHotReload } from './hot-reload';

const TOKEN = 'the-token-of-the-owner';

it.each([
  ['a visitor', [], 401],
  ['a page on another port', [`authorization: Bearer ${TOKEN}`, 'origin: http://localhost:1'], 403],
  ['the owner', [`authorization: Bearer ${TOKEN}`], 101],
])('answers an upgrade from %s', async (_, headers, status) => {
  const { server, gate, say } = await serve('local', { localToken: new LocalToken(TOKEN, null) });
  guardHotReload(server, { baseUrl: null, isAnyHost: false }, gate).on('upgrade', (_, socket) =>
    socket.end('HTTP/1.1 101 Switching Protocols\r\n\r\n'),
  );
  const lines = ['GET / HTTP/1.1', 'host: localhost', 'connection: upgrade', 'upgrade: websocket'];
  expect(await say(`${[...lines, ...headers].join('\r\n')}\r\n\r\n`)).toContain(
    `HTTP/1.1 ${status}`,
  );
});
