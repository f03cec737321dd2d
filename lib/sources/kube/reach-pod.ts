// Sends HTTP requests to a controller's pod. Inside the cluster it uses the pod's IP address, and from
// outside it uses a port-forward.
import type { IncomingMessage, RequestOptions } from 'node:http';
import { isIP, isIPv6 } from 'node:net';
import { LRUCache } from 'lru-cache';
import type { Pod } from '@/lib/model/controller-objects';
import { cached } from '@/lib/model/tracking/cached';
import { bodyOf, startDeadline, sendHttpRequest } from '@/lib/sources/net/http';
import { redact } from '@/lib/text/redact';
import { KubeError, statusOf, type PodRequest } from './api';
import type { Transport } from './transport';
import { TunnelAgent } from './tunnel-agent';

export function podPath({ namespace, name }: Pick<Pod, 'namespace' | 'name'>): string {
  return `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(name)}`;
}

type Server<Piece> = {
  flag: string;
  /** Whether to reuse connections. Set it for a server that gets hundreds of requests. */
  isPooled?: boolean;
  portOf(pod: Pod): number | null;
  headers: RequestOptions['headers'];
  read(response: IncomingMessage): AsyncIterable<Piece>;
};

export const METRICS_SERVER: Server<string> = {
  flag: '--metrics-addr',
  portOf: (pod) => pod.metricsPort,
  headers: { 'accept-encoding': 'gzip' },
  read: bodyOf,
};

export const ARTIFACT_SERVER: Server<Uint8Array> = {
  flag: '--storage-addr',
  isPooled: true,
  portOf: (pod) => pod.artifactPort,
  headers: {},
  read: (response) => response,
};

const agentsOf = cached<Transport, LRUCache<string, TunnelAgent>>(() => new LRUCache({ max: 100 }));

function agentFor(tunnel: Transport, path: string, timeout: number): TunnelAgent {
  const agent =
    agentsOf(tunnel).get(path) ??
    new TunnelAgent((signal) => tunnel.forward(path, signal), timeout);
  agentsOf(tunnel).set(path, agent);
  return agent;
}

/** Streams the response to a GET request to a pod. `tunnel` is null when Tagtrail runs inside the cluster. */
export async function* readFromPod<Piece>(
  tunnel: Transport | null,
  pod: Pod,
  server: Server<Piece>,
  { path, timeout, signal }: PodRequest,
): AsyncGenerator<Piece> {
  const [port, { address }] = [server.portOf(pod), pod];
  const deadline = startDeadline(timeout, signal);
  let [hasAnswered, isReusable] = [false, false];
  try {
    if (port === null) throw new Error(`its ${server.flag} flag does not open a port`);
    const options: RequestOptions = { signal: deadline.signal, headers: server.headers };
    let host = 'localhost';
    if (tunnel) {
      const forward = `${podPath(pod)}/portforward?ports=${port}`;
      if (server.isPooled) {
        options.agent = agentFor(tunnel, forward, timeout);
      } else {
        const stream = await tunnel.forward(forward, deadline.signal);
        options.createConnection = () => stream;
      }
    } else if (address && isIP(address)) {
      host = isIPv6(address) ? `[${address}]` : address;
    } else {
      throw new Error('it has no IP address');
    }
    const response = await sendHttpRequest(`http://${host}:${port}${path}`, {
      ...options,
      isDirect: true,
    });
    hasAnswered = true;
    if (response.statusCode !== 200)
      throw new Error(`it responded to ${path} with HTTP ${response.statusCode}`);
    yield* server.read(response);
    isReusable = server.isPooled ?? false;
  } catch (error) {
    const reason = redact(deadline.explain(error)).replace(/\.$/, '');
    throw new KubeError(
      statusOf(error) === 403 ? 403 : hasAnswered ? 'network' : 'unreachable',
      `Cannot read from pod ${pod.name}: ${reason}.`,
    );
  } finally {
    if (isReusable) deadline.release();
    else deadline.end();
  }
}
