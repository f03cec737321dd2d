// A real OpenID provider on loopback. Its development sign-in page accepts any password.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';

export const CLIENT = { id: '1234-tagtrail.apps.example.com', secret: 'client-secret' };

export async function startProvider(baseUrl: string, groupsOf: Record<string, string[]>) {
  const scopes: string[] = [];
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: CLIENT.id,
        client_secret: CLIENT.secret,
        redirect_uris: [`${baseUrl}/auth/callback`],
      },
    ],
    pkce: { required: () => true },
    claims: { openid: ['sub'], groups: ['groups'] },
    findAccount: (_: unknown, sub: string) => ({
      accountId: sub,
      claims: () => ({ sub, groups: groupsOf[sub] ?? [] }),
    }),
  });
  // Stop the provider's pages from loading a web font from the internet.
  provider.use(async (context: { body: unknown }, next: () => Promise<void>) => {
    await next();
    if (typeof context.body === 'string') context.body = context.body.replace(/@import url.*/, '');
  });
  const answer = provider.callback();
  server.on('request', (request, response) => {
    scopes.push(...new URL(request.url!, issuer).searchParams.getAll('scope'));
    // Reject a percent-encoded client id, to imitate Google, which does not decode client ids.
    if (
      request.url === '/token' &&
      !atob(request.headers.authorization!.slice('Basic '.length)).startsWith(`${CLIENT.id}:`)
    )
      return void response.writeHead(401).end('{"error":"invalid_client"}');
    if (request.url === '/me' && failures.userInfo) return void response.writeHead(500).end();
    void answer(request, response);
  });
  const failures = { userInfo: false };
  return { issuer, scopes, failures, stop: () => server.close().closeAllConnections() };
}
