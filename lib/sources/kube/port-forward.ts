// Implements the Kubernetes port-forward protocol over a WebSocket. Each message starts with its channel
// number: 0 for data and 1 for errors. The first message on each channel only repeats the port number.
import { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';

export const PORT_FORWARD_PROTOCOL = 'v4.channel.k8s.io';
const DATA = 0;
const PORT_BYTES = 2;

/** A stream to the pod's port. Call this as soon as the socket opens, or messages are lost. */
export function forwardedStream(socket: WebSocket): Duplex {
  const stream = new Duplex({
    read: () => socket.resume(),
    write: (chunk: Buffer, _encoding, done) =>
      socket.send(Buffer.concat([Buffer.of(DATA), chunk]), done),
    destroy(error, done) {
      socket.terminate();
      done(error);
    },
  });
  const opened = new Set<number | undefined>();
  socket.on('message', (message: Buffer) => {
    const [channel] = message;
    const payload = message.subarray(opened.has(channel) ? 1 : 1 + PORT_BYTES);
    opened.add(channel);
    if (payload.length === 0) return;
    if (channel !== DATA) stream.destroy(new Error(payload.toString()));
    else if (!stream.push(payload)) socket.pause();
  });
  socket.on('close', () => stream.push(null));
  socket.on('error', (error) => stream.destroy(error));
  return stream;
}
