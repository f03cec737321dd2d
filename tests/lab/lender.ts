// Vitest's global setup. It reuses API servers by lending each to one test file at a time, because starting
// one takes seconds of CPU. A loan ends when the borrower's connection closes, so a crashed test also returns
// its server.
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import type { FluxVersion } from '../support/manifests';
import { Baseline } from './baseline';
import { Cluster } from './cluster';

type Stocked = { cluster: Cluster; baseline: Baseline };

const started: Promise<Stocked>[] = [];
/**
 * The servers that test files have returned, by Flux version. A promise resolves to null if its server could
 * not be cleaned.
 */
const returned = new Map<string, Promise<Stocked | null>[]>();

async function start(version: FluxVersion) {
  const cluster = await Cluster.start(version);
  return { cluster, baseline: await Baseline.of(cluster.server.etcdUrl) };
}

async function take(version: FluxVersion): Promise<Stocked> {
  const next = returned.get(version)?.shift();
  if (next) return (await next) ?? take(version);
  const stocked = start(version);
  started.push(stocked);
  return stocked;
}

async function clean(stocked: Stocked) {
  if (await stocked.baseline.restore().catch(() => false)) return stocked;
  await stocked.cluster.server.stop();
  return null;
}

async function lend(socket: Socket) {
  const closed = new Promise((resolve) => socket.once('close', resolve));
  const version = String((await once(socket, 'data'))[0]) as FluxVersion;
  const stocked = await take(version);
  const { dir, port } = stocked.cluster.server;
  socket.write(`${JSON.stringify({ dir, port })}\n`);
  await closed;
  returned.set(version, [...(returned.get(version) ?? []), clean(stocked)]);
}

export default async function setup() {
  const server = createServer((socket) => {
    socket.on('error', () => socket.destroy());
    lend(socket).catch((error) => socket.end(`${JSON.stringify({ error: String(error) })}\n`));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  process.env.LAB_LENDER_PORT = String((server.address() as AddressInfo).port);
  return async () => {
    server.close();
    await Promise.allSettled(started.map(async (each) => (await each).cluster.server.stop()));
  };
}
