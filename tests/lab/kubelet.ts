// A fake kubelet on loopback, which the real API server calls for logs and port-forwards.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { WebSocketServer, type WebSocket } from 'ws';
import { NODE } from '../support/pods';
import type { ApiServer } from './api-server';

export class Kubelet {
  /** For each pod, the loopback ports that stand in for its ports 8080 and 9090, and its log. */
  readonly pods = new Map<string, { port?: number; artifacts?: number; log?: () => string }>();
  readonly requests: string[] = [];
  private readonly server: Server;

  private constructor(dir: string) {
    const [key, cert] = ['client.key', 'client.crt'].map((name) => readFileSync(join(dir, name)));
    this.server = createServer({ key, cert }, (request, response) => {
      const { pod, query } = this.parse(request.url!);
      const lines = pod?.log?.().trimEnd().split('\n');
      if (!lines) return response.writeHead(500).end('container not found');
      response.end(`${lines.slice(-Number(query.get('tailLines'))).join('\n')}\n`);
    });
    new WebSocketServer({ server: this.server }).on('connection', (socket, request) => {
      const { pod, query } = this.parse(request.url!);
      const asked = Number(query.get('port'));
      this.forward(socket, asked, { 8080: pod?.port, 9090: pod?.artifacts }[asked]);
    });
  }

  static async start(api: ApiServer) {
    const kubelet = new Kubelet(api.dir);
    await once(kubelet.server.listen(0, '127.0.0.1'), 'listening');
    const { port } = kubelet.server.address() as AddressInfo;
    await api.request('POST', '/api/v1/nodes', {
      metadata: { name: NODE },
      status: {
        addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
        daemonEndpoints: { kubeletEndpoint: { Port: port } },
      },
    });
    return kubelet;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  private parse(url: string) {
    this.requests.push(url);
    const { pathname, searchParams } = new URL(url, 'https://127.0.0.1');
    return { pod: this.pods.get(pathname.split('/')[3]!), query: searchParams };
  }

  private forward(socket: WebSocket, asked: number, port: number | undefined) {
    const send = (channel: number, payload: Buffer) =>
      socket.send(Buffer.concat([Buffer.of(channel), payload]));
    for (const channel of [0, 1]) send(channel, Buffer.of(asked & 0xff, asked >> 8));
    const refuse = () => {
      send(1, Buffer.from(`error forwarding port ${asked} to pod: connection refused`));
      socket.close();
    };
    if (!port) return refuse();
    const pod = connect(port, '127.0.0.1');
    pod
      .on('data', (data) => send(0, data))
      .on('end', () => socket.close())
      .on('error', refuse);
    socket
      .on('message', (message: Buffer) => pod.write(message.subarray(1)))
      .on('close', () => pod.destroy());
  }
}
