// Helpers that run the built program as a user would.
import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { TimelineItem } from '@/lib/features/timeline/schema';
import type { Report } from '@/lib/model/finding';
import { localTokens } from './local-tokens';
import { freePort, launch, until, type Program } from './processes';

/** A larger young-generation heap and single-threaded garbage collection cut the CPU time of a start by 20%. */
const NODE_FLAGS = ['--min-semi-space-size=32', '--single-threaded-gc'];
const PROGRAM = [...NODE_FLAGS, resolve('bin/tagtrail.js')];

/**
 * Builds a minimal environment without the developer's own settings, so that no test can reach their
 * clusters.
 */
function environment(home: string, extra: object = {}): NodeJS.ProcessEnv {
  return { NODE_ENV: 'test', PATH: process.env.PATH, HOME: home, ...extra };
}

function valueOf(flag: string, args: string[]) {
  return args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined;
}

/**
 * Runs a tagtrail command. If `--server` points at a local `Served` instance, TAGTRAIL_TOKEN is set to its
 * token, unless `env` already sets it.
 */
export async function tagtrail(args: string[], { input = '', env = {} } = {}) {
  const home = mkdtempSync(join(tmpdir(), 'tagtrail-home-'));
  const TAGTRAIL_TOKEN = localTokens.get(valueOf('--server', args) ?? '');
  const child = spawn(process.execPath, [...PROGRAM, ...args], {
    env: environment(home, { TAGTRAIL_TOKEN, ...env }),
    timeout: 90_000,
  });
  child.stdin.end(input);
  const exited = new Promise((done) => child.once('close', done));
  const [stdout, stderr, code] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    exited,
  ]);
  rmSync(home, { recursive: true });
  return { stdout, stderr, code };
}

/**
 * A running Tagtrail server. Under `--auth local`, `fetch` and the browser tests' `page` are signed in to it
 * automatically.
 */
export class Served {
  readonly home = mkdtempSync(join(tmpdir(), 'tagtrail-home-'));
  program!: Program;
  port = 0;

  private constructor(private readonly args: string[]) {}

  /** Starts a server with metrics turned off, because most test clusters have no pod to scrape. */
  static start(...args: string[]) {
    return Served.withMetrics('--no-metrics', ...args);
  }

  static withMetrics(...args: string[]) {
    return Served.exactly('--no-markers', ...args);
  }

  static async exactly(...args: string[]) {
    const served = new Served(args);
    served.port = Number(valueOf('--port', args) ?? (await freePort()));
    await served.launch();
    return served;
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  get dataDir() {
    return valueOf('--data-dir', this.args) ?? join(this.home, '.local/share/tagtrail');
  }

  /** The server's local sign-in token. It is undefined for the demo and for `--auth` modes other than local. */
  get localToken() {
    if ((valueOf('--auth', this.args) ?? 'local') !== 'local') return undefined;
    const file = join(this.dataDir, 'local-token');
    const saved = existsSync(file) ? readFileSync(file, 'utf8') : undefined;
    return (valueOf('--local-token', this.args) ?? saved)?.trim();
  }

  /** The headers that a client other than `fetch` must send to be signed in. */
  get headers(): Record<string, string> {
    return this.localToken ? { authorization: `Bearer ${this.localToken}` } : {};
  }

  /** Starts the server process. Calling this again restarts it with the same port and data folder. */
  async launch() {
    this.program = launch(
      process.execPath,
      [...PROGRAM, 'serve', '--port', String(this.port), ...this.args],
      environment(this.home),
    );
    await until('Tagtrail to be ready', async () => (await fetch(`${this.url}/readyz`)).ok).catch(
      (cause) => {
        throw new Error(this.program.output(), { cause });
      },
    );
    localTokens.set(this.url, this.localToken);
  }

  async stop() {
    localTokens.delete(this.url);
    await this.program.stop();
    rmSync(this.home, { recursive: true, force: true });
  }

  async json<Body>(path: string) {
    return (await (await fetch(this.url + path)).json()) as Body;
  }

  async html(path: string) {
    return (await fetch(this.url + path)).text();
  }

  report() {
    return this.json<Report>('/api/v1/findings');
  }

  async blindSpots() {
    return (await this.report()).blindSpots.map(({ source }) => source);
  }

  /** Returns a short summary of each timeline entry of apps/web, oldest first. */
  async story(cluster = 'lab') {
    const { items } = await this.json<{ items: TimelineItem[] }>(
      `/api/v1/clusters/${cluster}/automations/apps/web/timeline`,
    );
    return items.reverse().map(({ type, count }) => (count > 1 ? `${type}×${count}` : type));
  }
}
