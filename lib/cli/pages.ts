// Starts Next, which renders the pages and answers the API.
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import next from 'next';

type PagesOptions = { root: string; host: string; port: number; isDevelopment: boolean };
type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** Next reports on loading its config even when told to be quiet, which would break a JSON log. */
async function withoutChatter(work: () => Promise<void>): Promise<void> {
  const { log } = console;
  console.log = () => undefined;
  await work().finally(() => (console.log = log));
}

export async function startPages(
  { root, host, port, isDevelopment }: PagesOptions,
  httpServer: Server,
): Promise<Handler> {
  const app = next({
    dir: root,
    dev: isDevelopment,
    hostname: host,
    port,
    httpServer,
    quiet: !isDevelopment,
  });
  await withoutChatter(() => app.prepare());
  return app.getRequestHandler();
}
