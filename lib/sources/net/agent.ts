import { Agent as HttpAgent, type ClientRequest } from 'node:http';
import { Agent as HttpsAgent, type AgentOptions } from 'node:https';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { secureContextOf } from './trust';

/**
 * Creates an HTTP agent for `url`, which uses `proxy` if one is given. `signal` cancels a connection that is
 * still waiting for the proxy.
 */
export function agentFor(
  url: string,
  proxy: string | undefined,
  options: AgentOptions & { signal?: AbortSignal } = {},
): HttpAgent {
  const isSecure = url.startsWith('https:');
  if (!proxy) return new (isSecure ? HttpsAgent : HttpAgent)(options);
  if (!URL.canParse(proxy)) throw new Error('the address of the proxy is not a URL');
  if (proxy.startsWith('socks')) return new SocksProxyAgent(proxy.replace(/^socks5:/, 'socks5h:'));
  const toProxy = {
    ...options,
    ...(proxy.startsWith('https:') && { secureContext: secureContextOf({}) }),
  };
  if (!isSecure) return new HttpProxyAgent(proxy, toProxy);
  // Turn a rejection by the proxy into an error. Otherwise the agent would return it as the server's
  // response.
  return new HttpsProxyAgent(proxy, toProxy).on(
    'proxyConnect',
    ({ statusCode }: { statusCode: number }, request: ClientRequest) => {
      if (statusCode !== 200) request.destroy(new Error(`the proxy answered ${statusCode}`));
    },
  );
}
