import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Starts an HTTP server on loopback that records the requests it receives. */
export async function stub(listener: RequestListener) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url!);
    listener(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `http://127.0.0.1:${port}`,
    requests,
    stop: () => server.close().closeAllConnections(),
  };
}

export const recording = (name: string) => readFileSync(`tests/fixtures/${name}.txt`, 'utf8');

/**
 * Simulates the metrics and profiling port (8080) of a controller with four hung workers, using recordings of
 * a real controller.
 */
export function hungController(edit = (page: string) => page) {
  // Do not replay the recorded process start time, because it is unrelated to this test's clock.
  const metrics = recording('recordings/flux-2.9-metrics').replace(
    /^process_start_time_seconds .*\n/m,
    '',
  );
  const pages: Record<string, string> = {
    '/metrics': metrics,
    '/debug/pprof/goroutine?debug=2': recording('goroutines/hung-debug2'),
  };
  return stub(({ url }, response) =>
    response.writeHead(pages[url!] ? 200 : 404).end(edit(pages[url!] ?? '')),
  );
}
