import { cpus, totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Report } from '@/lib/model/finding';
import { MINUTE, SECOND } from '@/lib/text/time';
import { until } from '@/tests/lab/processes';
import { SimulatedFleet, type Fleet } from './fleet';
import { benchBrowser } from './browser';
import { benchOutage, benchTags } from './changes';
import { UNREACHABLE_PREFIX } from './clusters';
import { benchCommands, benchServerCommands } from './commands';
import { MB, median, print } from './figures';
import { benchFreeze } from './freeze';
import { benchHistory } from './history';
import { keepFleet, KeptFleet } from './kept-fleet';
import { benchLint } from './lint';
import { benchRegistry } from './registry';
import { benchReport } from './report';
import { benchRequests } from './requests';
import { Server } from './server';
import { SHAPES, type Shape } from './shapes';
import { benchSoak } from './soak';
import { benchNamespaces, benchTenants } from './tenants';
import { benchIdle, benchViewers } from './viewers';

const PARTS = [...Object.keys(SHAPES), 'demo', 'soak', 'history', 'report', 'lint', 'registry'];
/** These measures start the servers that they need. The others share one server. */
const STANDALONE = {
  commands: benchCommands,
  requests: benchRequests,
  tenants: benchTenants,
  namespaces: benchNamespaces,
};
const MEASURES = [
  ...Object.keys(STANDALONE),
  'idle',
  'remote',
  'browser',
  'tags',
  'viewers',
  'freeze',
  'outage',
];

/** The other measures take several minutes each, and their targets are for the `5000` fleet. */
const SHORT_MEASURES = ['commands', 'idle', 'remote', 'browser', 'tags', 'viewers', 'outage'];

/** The measures that a fleet takes if none are named. A fleet that is not listed takes them all. */
const MEASURES_OF: Record<string, string[]> = {
  '500': SHORT_MEASURES,
  central: SHORT_MEASURES,
  'one-image': SHORT_MEASURES,
  clusters: ['idle', 'browser', 'tags', 'viewers', 'outage'],
  // With 20,000 apps the API server uses most of a two-core machine, so only the resources that Tagtrail
  // needs to stay up to date are measured.
  '20000': ['idle'],
};

const SOAK_MINUTES = Number(process.env.SOAK_MINUTES ?? 30);
if (!(SOAK_MINUTES > 0)) {
  console.error(`SOAK_MINUTES must be a positive number, but it is "${process.env.SOAK_MINUTES}".`);
  process.exit(1);
}

/** The file that describes a fleet that is kept running between runs. */
const { FLEET } = process.env;
/** These measures change objects in ways that a kept fleet would overwrite, or would never recover from. */
const NEED_OWN_FLEET = ['browser', 'freeze', 'outage'];

const asked = process.argv.slice(2);
if (asked[0] === 'keep') {
  const shape = SHAPES[asked[1] ?? ''];
  if (shape && FLEET) await keepFleet(shape, FLEET);
  else console.error(`Usage: FLEET=FILE npm run bench -- keep ${Object.keys(SHAPES).join('|')}`);
  process.exit(shape && FLEET ? 0 : 1);
}
const unknown = asked.find((part) => ![...PARTS, ...MEASURES].includes(part));
if (unknown) {
  console.error(
    `There is no part "${unknown}". Choose from: ${PARTS.join(', ')}; and for a fleet: ${MEASURES.join(', ')}.`,
  );
  process.exit(1);
}
const wanted = (choices: string[], byDefault = choices) =>
  choices.some((each) => asked.includes(each))
    ? choices.filter((each) => asked.includes(each))
    : byDefault;

async function withFleet(shape: Shape, work: (fleet: Fleet) => Promise<void>) {
  const fleet = await (FLEET ? KeptFleet.open(shape, FLEET) : SimulatedFleet.start(shape));
  await work(fleet).finally(() => fleet.stop());
}

async function withServer(fleet: Fleet, work: (server: Server) => Promise<void>) {
  const startedAt = performance.now();
  const server = await Server.start(fleet);
  print('From start to ready', performance.now() - startedAt, 'ms');
  await until(
    'the markers and metrics to be read',
    async () => {
      await sleep(SECOND);
      const response = await fetch(`${server.url}/api/v1/findings?limit=0`);
      const { blindSpots } = (await response.json()) as Report;
      return blindSpots.every(({ cluster }) => cluster.startsWith(UNREACHABLE_PREFIX));
    },
    5 * MINUTE,
  );
  print('CPU from start until everything is read', server.cpuTime, 's');
  await work(server).finally(() => server.stop());
}

async function benchFleet(fleet: Fleet, chosen: string[]) {
  const skipped = FLEET ? chosen.filter((each) => NEED_OWN_FLEET.includes(each)) : [];
  if (skipped.length > 0) console.log(`Skipped because FLEET is set: ${skipped.join(', ')}`);
  const measures = chosen.filter((each) => !skipped.includes(each));
  for (const [name, measure] of Object.entries(STANDALONE))
    if (measures.includes(name)) await measure(fleet);
  if (measures.every((name) => name in STANDALONE)) return;
  await withServer(fleet, async (server) => {
    const steps = {
      idle: benchIdle,
      remote: benchServerCommands,
      browser: benchBrowser,
      tags: benchTags,
      viewers: benchViewers,
      freeze: () => benchFreeze(server),
      outage: benchOutage,
    };
    for (const [name, step] of Object.entries(steps).filter(([each]) => measures.includes(each))) {
      let most = server.resident;
      const sampler = setInterval(() => (most = Math.max(most, server.resident)), 2 * SECOND);
      await step(fleet, server).finally(() => clearInterval(sampler));
      if (name !== 'idle' && name !== 'viewers') continue;
      print('Most resident memory meanwhile', most / MB, 'MB');
      print('Heap after collection', (await server.usage()).heap / MB, 'MB');
    }
  });
}

async function benchDemo() {
  const times: number[] = [];
  for (let round = 0; round < 3; round += 1) {
    const startedAt = performance.now();
    const server = await Server.start(null);
    await server.get('/');
    times.push(performance.now() - startedAt);
    await server.stop();
  }
  print('Demo, from start to first page', median(times), 'ms');
}

async function printHistory() {
  for (const [name, figure] of Object.entries(await benchHistory())) {
    if (typeof figure === 'number') print(name, figure);
    else print(`${name}, 30 days`, figure.month, `(${figure.day.toPrecision(3)} with one day)`);
  }
}

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 1e9)} GB, Node ${process.versions.node}`,
);
for (const part of wanted(PARTS)) {
  const shape = SHAPES[part];
  console.log(`\n${shape?.title ?? part}`);
  const measures = wanted(MEASURES, MEASURES_OF[part]);
  if (shape) await withFleet(shape, (fleet) => benchFleet(fleet, measures));
  if (part === 'demo') await benchDemo();
  if (part === 'history') await printHistory();
  if (part === 'report') await benchReport();
  if (part === 'lint') await benchLint();
  if (part === 'registry') await benchRegistry();
  if (part === 'soak')
    await withFleet(SHAPES['5000']!, (fleet) =>
      withServer(fleet, (server) => benchSoak(fleet, server, SOAK_MINUTES)),
    );
}
process.exit(0);
