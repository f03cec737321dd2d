// How long it takes to freeze and thaw every automation of a fleet.
import { setTimeout as sleep } from 'node:timers/promises';
import type { HoldsPage } from '@/lib/features/holds/holds';
import { formatTime, HOUR, MINUTE } from '@/lib/text/time';
import { until } from '@/tests/lab/processes';
import { callAction } from '@/tests/lab/server-actions';
import { print, timed } from './figures';
import type { Server } from './server';

export async function benchFreeze(server: Server) {
  const readCard = async () =>
    ((await (await fetch(`${server.url}/api/ui/holds`)).json()) as HoldsPage).environments[0]!;
  const { name } = await readCard();

  async function measure(label: string, action: string, args: unknown[], state?: string) {
    const startedAt = performance.now();
    const answered = await timed(async () => {
      const { error } = await callAction(`${server.url}/holds`, action, args);
      if (error !== null) throw new Error(`${label} failed: ${error}`);
    });
    let slowestProbe = 0;
    const isDone = async () => {
      await sleep(500);
      slowestProbe = Math.max(slowestProbe, await timed(() => server.get('/healthz')));
      return (await readCard()).freeze?.state === state;
    };
    await until(`${label} to finish`, isDone, 5 * MINUTE);
    print(`${label}: the answer`, answered, 'ms');
    print(`${label}: every automation changed`, performance.now() - startedAt, 'ms');
    print(`${label}: slowest /healthz meanwhile`, slowestProbe, 'ms');
  }

  await measure(
    'Freeze',
    'freezeAction',
    [name, formatTime(Date.now() + HOUR), 'Benchmark'],
    'frozen',
  );
  print('Automations frozen', (await readCard()).freeze!.held);
  await measure('Thaw', 'thawAction', [name]);
}
