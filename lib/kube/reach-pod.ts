// The one way to a controller's pod: its address from inside the cluster, a port-forward from outside.
import type { RequestOptions } from 'node:http';
import { isIP, isIPv6 } from 'node:net';
import type { Pod } from '@/lib/flux/model';
import { deadlineOf, httpGet } from '@/lib/net/http-get';
import { redact } from '@/lib/text/redact';
import { KubeError, statusOf, type PodRequest } from './api';
import type { Transport } from './transport';

export function podPath({ namespace, name }: Pick<Pod, 'namespace' | 'name'>): string {
  return `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(name)}`;
}

/** `tunnel` is null inside the cluster. */
export async function* readFromPod(
  tunnel: Transport | null,
  pod: Pod,
  { path, timeout, signal }: PodRequest,
): AsyncGenerator<string> {
  const { metricsPort: port, address } = pod;
  const deadline = deadlineOf(timeout, signal);
  try {
    if (port === null) throw new Error('its --metrics-addr serves nothing');
    const options: RequestOptions = { signal: deadline.signal };
    let host = 'localhost';
    if (tunnel) {
      const stream = await tunnel.forward(
        `${podPath(pod)}/portforward?ports=${port}`,
        deadline.signal,
      );
      options.createConnection = () => stream;
    } else if (address && isIP(address)) {
      host = isIPv6(address) ? `[${address}]` : address;
    } else {
      throw new Error('it has no address');
    }
    const { status, body } = await httpGet(`http://${host}:${port}${path}`, options);
    if (status !== 200) throw new Error(`it answers ${status} at ${path}`);
    yield* body;
  } catch (error) {
    const reason = redact(deadline.explain(error)).replace(/\.$/, '');
    throw new KubeError(
      statusOf(error) === 403 ? 403 : 'network',
      `Cannot read from pod ${pod.name}: ${reason}.`,
    );
  } finally {
    deadline.end();
  }
}
