// Measures what tenants cost in access reviews, and what many `-n` flags cost in watches and memory.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Shell } from '@/lib/features/shell/shell';
import { MINUTE, SECOND } from '@/lib/text/time';
import { TOKENS } from '@/tests/lab/api-server';
import { until } from '@/tests/lab/processes';
import {
  bindTeams,
  countReviews,
  countWatches,
  createLimitedKubeconfig,
  createTenant,
} from './accounts';
import { MB, print, timed } from './figures';
import type { Fleet } from './fleet';
import { Server } from './server';

/** Fleets with fewer namespaces are not measured. */
const MIN_TEAMS = 100;
const AT_ONCE = 10;
const NAMESPACE_FLAGS = 200;
const BARE = ['--no-markers'];

async function withServer(fleet: Fleet, flags: string[], work: (server: Server) => Promise<void>) {
  const server = await Server.start(fleet, flags);
  await work(server).finally(() => server.stop());
}

async function printReviews(fleet: Fleet, label: string, work: () => Promise<unknown>) {
  const before = await countReviews(fleet);
  const time = await timed(work);
  print(label, time, `ms, ${(await countReviews(fleet)) - before} access reviews`);
}

async function benchFirstPages(fleet: Fleet, server: Server, [first, ...others]: string[]) {
  const untilComplete = (token: string) =>
    until(
      'the reviews to finish',
      async () => (await server.json<Shell>('/api/ui/shell', token)).notices.length === 0,
      5 * MINUTE,
    );
  // A new server is still reading metrics and compiling the page's code, which are not costs of being a tenant.
  for (let count = 0; count < 10; count += 1) {
    await server.get('/', TOKENS.admin);
    await sleep(SECOND);
  }
  await printReviews(fleet, "  A tenant's first page", () => server.get('/', first));
  await printReviews(fleet, '  From then until the page is complete', () => untilComplete(first!));
  const { total } = await server.json<{ total: number }>('/api/v1/apps', first);
  if (total !== fleet.teams[0]!.shape.apps) throw new Error(`The tenant sees ${total} apps.`);
  const before = await countReviews(fleet);
  for (let count = 0; count < 7; count += 1) {
    await sleep(10 * SECOND);
    await server.get('/api/ui/overview', first);
  }
  print('  Access reviews a minute for an open page', (await countReviews(fleet)) - before);
  await printReviews(fleet, `  ${AT_ONCE} tenants' first pages at once`, () =>
    Promise.all(others.map((token) => server.get('/', token))),
  );
}

export async function benchTenants(fleet: Fleet) {
  if (fleet.teams.length < MIN_TEAMS) return;
  await bindTeams(fleet);
  const tokens = await Promise.all(
    Array.from({ length: AT_ONCE + 1 }, (_, index) => createTenant(fleet, index)),
  );
  const limited = await createLimitedKubeconfig(fleet, 'no-bindings', [null]);
  for (const [title, flags] of [
    ['Tenants, when Tagtrail may list RoleBindings', []],
    ['Tenants, when Tagtrail may not list RoleBindings', ['--kubeconfig', limited]],
  ] as const) {
    console.log(title);
    await withServer(fleet, ['--auth', 'token', ...BARE, ...flags], (server) =>
      benchFirstPages(fleet, server, tokens),
    );
  }
}

export async function benchNamespaces(fleet: Fleet) {
  if (fleet.teams.length < MIN_TEAMS) return;
  const namespaces = fleet.teams.slice(0, NAMESPACE_FLAGS).map(({ namespace }) => namespace);
  const flags = namespaces.flatMap((namespace) => ['-n', namespace]);
  const limited = await createLimitedKubeconfig(fleet, 'some-namespaces', [
    ...namespaces,
    'flux-system',
  ]);
  for (const [title, more] of [
    ['No -n flag', []],
    [`${namespaces.length} -n flags`, flags],
    [
      `${namespaces.length} -n flags, with permissions only in those namespaces`,
      [...flags, '--kubeconfig', limited],
    ],
  ] as const) {
    const watches = await countWatches(fleet);
    await withServer(fleet, [...BARE, ...more], async (server) => {
      console.log(title);
      await sleep(10 * SECOND);
      print('  Open watches', (await countWatches(fleet)) - watches);
      const before = server.cpuTime;
      await sleep(40 * SECOND);
      print('  CPU with no viewer', ((server.cpuTime - before) / 40) * 100, '% of a core');
      print('  Resident memory', server.resident / MB, 'MB');
    });
  }
}
