// Starts Next, which renders the pages and answers the API.
import { readFileSync } from 'node:fs';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type Next from 'next';

type PagesOptions = { root: string; host: string; port: number; isDevelopment: boolean };
export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/**
 * Silences `console.log` during `work`. Next prints a line about loading its config even in quiet mode, which
 * would break the JSON log.
 */
async function withoutConsoleLog(work: () => Promise<void>): Promise<void> {
  const { log } = console;
  console.log = () => undefined;
  await work().finally(() => (console.log = log));
}

/** A standalone build has no next.config.js, so pass the built config in the way that Next's own server.js does. */
function adoptBuiltConfig(dir: string): void {
  const file = join(dir, '.next', 'required-server-files.json');
  const { config } = JSON.parse(readFileSync(file, 'utf8')) as { config: unknown };
  process.env.__NEXT_PRIVATE_STANDALONE_CONFIG = JSON.stringify(config);
}

export async function startPages(
  { root, host, port, isDevelopment }: PagesOptions,
  httpServer: Server,
): Promise<Handler> {
  const dir = isDevelopment ? root : join(root, 'dist', 'web');
  if (!isDevelopment) adoptBuiltConfig(dir);
  // Load the copy of Next that is bundled with the built pages, because they do not work with another copy.
  const next = createRequire(join(dir, 'package.json'))('next') as typeof Next;
  const app = next({
    dir,
    dev: isDevelopment,
    hostname: host,
    port,
    httpServer,
    quiet: !isDevelopment,
  });
  await withoutConsoleLog(() => app.prepare());
  return app.getRequestHandler();
}
