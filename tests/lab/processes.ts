import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const running = new Set<ChildProcess>();
process.once('exit', () => running.forEach((child) => child.kill('SIGKILL')));

export type Program = ReturnType<typeof launch>;

/** Starts a program that is killed, at the latest, when the test process ends. */
export function launch(command: string, args: string[], env: NodeJS.ProcessEnv = process.env) {
  const child = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  const keep = (chunk: Buffer | Error) => (output = (output + String(chunk)).slice(-20_000));
  child.stdout.on('data', keep);
  child.stderr.on('data', keep);
  child.on('error', keep);
  running.add(child);
  const exited = new Promise<number | null>((resolve) => child.once('close', resolve));
  void exited.then(() => running.delete(child));
  return {
    child,
    exited,
    output: () => output,
    stop(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      return exited;
    },
  };
}

/** These ports are below the ephemeral range, so the operating system never assigns them to other sockets. */
const PORTS = { first: 12_000, last: 32_000, perBlock: 100 };
const reserved: number[] = [];

function tryToListen(port: number) {
  const server = createServer().unref().listen(port, '127.0.0.1');
  return once(server, 'listening').then(
    () => server,
    () => null,
  );
}

/** Reserves a block of ports for this process by listening on the first port of the block. */
async function reservePorts() {
  for (let first = PORTS.first; first < PORTS.last; first += PORTS.perBlock) {
    if (!(await tryToListen(first))) continue;
    for (let offset = 1; offset < PORTS.perBlock; offset += 1) reserved.push(first + offset);
    return;
  }
  throw new Error('There is no free block of ports.');
}

/**
 * Returns a port from this process's reserved block, so that no other test can take it while a program is
 * starting.
 */
export async function freePort(): Promise<number> {
  while (reserved.length === 0) await reservePorts();
  const port = reserved.shift()!;
  const server = await tryToListen(port);
  if (!server) return freePort();
  await once(server.close(), 'close');
  return port;
}

/** Polls until `probe` returns a truthy value, and returns that value. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeout = 150_000) {
  const deadline = Date.now() + timeout;
  let lastError: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      lastError = error;
    }
    await sleep(200);
  }
  throw new Error(`Timed out waiting for ${what}`, { cause: lastError });
}
