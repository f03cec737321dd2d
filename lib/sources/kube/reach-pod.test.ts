import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { stub } from '@/tests/lab/http-stub';
import { ARTIFACT_SERVER, readFromPod } from './reach-pod';

const POD = { namespace: 'flux-system', name: 'source-controller-0', artifactPort: 9090 };

/** A fake port-forward that confirms a write only after the response has arrived, as a busy WebSocket can. */
function slowToConfirm(port: number) {
  const socket = connect(port, '127.0.0.1');
  const stream = new Duplex({
    read: () => undefined,
    write(chunk, _, done) {
      if (chunk.length === 0) return setImmediate(done);
      socket.write(chunk);
      socket.once('data', () => setImmediate(done));
    },
    destroy: (error, done) => done(socket.destroy() && error),
  });
  socket.on('data', (data) => stream.push(data));
  return stream;
}

it('keeps the port-forward open after a whole artifact', async () => {
  const pod = await stub((_, response) => response.end('archive'));
  onTestFinished(pod.stop);
  const opened: Duplex[] = [];
  const tunnel = { forward: async () => opened[opened.push(slowToConfirm(pod.port)) - 1] };
  const request = { path: '/a.tar.gz', timeout: 60_000 };
  expect(await text(readFromPod(tunnel, POD, ARTIFACT_SERVER, request))).toBe('archive');
  expect(opened.map(({ destroyed }) => destroyed)).toEqual([false]);
});
