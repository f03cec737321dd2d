// Guards the WebSocket that Next uses for hot reloading under `npm run dev`.
import { createServer, type Server } from 'node:http';
import type { Gate } from '@/lib/auth/gate';
import { checkRequest, RequestRefusedError, type Site } from '@/lib/auth/request-guard';
import { refuseConnection } from './refusals';

/**
 * Returns a server to pass to Next. It receives only the upgrade requests that pass the origin and sign-in
 * checks.
 */
export function guardHotReload(server: Server, site: Site, gate: Gate): Server {
  const admitted = createServer();
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    const { host, origin } = request.headers;
    const refusal = checkRequest({ path: '/', host, origin }, site);
    if (refusal) return refuseConnection(socket, refusal);
    void gate.isSignedIn(request).then((isSignedIn) => {
      if (!isSignedIn)
        refuseConnection(socket, new RequestRefusedError(401, 'unauthenticated', 'Sign in first.'));
      else if (!admitted.emit('upgrade', request, socket, head)) socket.destroy();
    });
  });
  return admitted;
}
