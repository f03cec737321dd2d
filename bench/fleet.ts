// Runs a real API server and Prometheus, and simulates the writes that Flux's controllers would make to them.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/text/time';
import { Cluster } from '@/tests/lab/cluster';
import { Kubelet } from '@/tests/lab/kubelet';
import { Prometheus } from '@/tests/lab/prometheus';
import { artifactOf } from '@/tests/support/files';
import type { Manifest } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { Team } from '@/tests/support/team';
import { CONTROLLERS, samplesBetween } from './samples';
import { Seeder } from './seed';
import type { Shape } from './shapes';

/**
 * The user name in the test cluster's client certificate. Only Tagtrail uses that certificate, so the name
 * identifies Tagtrail's requests.
 */
const TAGTRAIL_USER = 'certificate';
const MOST_PENDING = 32;
const SCRAPE_INTERVAL = 30 * SECOND;
const RUN_INTERVAL = MINUTE;
const SCAN_INTERVAL = 5 * MINUTE;
/** One in every this many simulated changes releases a new tag. */
const RELEASE_EVERY = 102;
/**
 * How long a simulated automation run takes. Runs never overlap, so tags that arrive during this time go into
 * one commit.
 */
const RUN_TIME = 2 * SECOND;
export const FLUX_VERSION = '2.8';
const SOURCE_POD = 'source-controller-0';

export type App = { team: Team; app: number };

/** What a benchmark can do with a fleet. */
export abstract class Fleet {
  readonly teams: Team[];
  readonly apps: App[];
  /** Simulated changes per second. With null, the rate follows from the objects' reconcile intervals. */
  rate: number | null = null;
  writes = 0;
  /**
   * The background load does not simulate runs of this team's automation, so that a benchmark can control its
   * status. Pushes are still simulated.
   */
  skippedTeam: Team | null = null;
  /** Set this to false to pause the simulated scans, so that they do not overwrite a simulated failure. */
  isScanning = true;

  constructor(
    readonly cluster: Cluster,
    readonly prometheus: { url: string },
    readonly dir: string,
    readonly shape: Shape,
  ) {
    this.teams = shape.teams.map((each, index) => new Team(cluster.build, index, each));
    this.apps = this.teams.flatMap((team) =>
      Array.from({ length: team.shape.apps }, (_, app) => ({ team, app })),
    );
  }

  get tagtrailKubeconfig() {
    const { server } = this.cluster;
    const [certificate, key] = ['client.crt', 'client.key'].map((file) => join(server.dir, file));
    return server.kubeconfig({ user: { 'client-certificate': certificate, 'client-key': key } });
  }

  /** The verb of every request that Tagtrail has sent to the API server. */
  get tagtrailRequests() {
    const lines = readFileSync(join(this.dir, 'audit.log'), 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => (JSON.parse(line) as { verb: string }).verb);
  }

  /** The name of the cluster in which Tagtrail finds a team. */
  clusterOf(team: Team) {
    return this.shape.unreachableClusters === undefined ? 'lab' : team.namespace;
  }

  abstract reachSourceController(isReachable: boolean): Promise<void>;

  /**
   * Releases a new tag, and resolves with it once the policy has selected it. The commit and the rollout are
   * simulated later, in the background.
   */
  abstract release(app: App): Promise<string>;

  abstract stop(): Promise<void>;
}

export class SimulatedFleet extends Fleet {
  private readonly artifacts = new Map<string, Buffer>();
  private readonly sourceController = createServer((request, response) => {
    const bytes = this.artifacts.get(request.url!);
    response.writeHead(bytes ? 200 : 404).end(bytes);
  });
  private readonly pushing = new Map<Team, Promise<void>>();
  private turn = 0;
  private isStopped = false;
  private loops: Promise<void>[] = [];

  private constructor(
    cluster: Cluster,
    private readonly metrics: Prometheus,
    private readonly kubelet: Kubelet,
    dir: string,
    shape: Shape,
    /** If set, changes bypass the API server. */
    private readonly seeder: Seeder | null,
  ) {
    super(cluster, metrics, dir, shape);
  }

  /** `writesToEtcd` saves CPU time, but overwrites the changes that Tagtrail makes, such as a freeze. */
  static async start(shape: Shape, { writesToEtcd = false } = {}) {
    const dir = mkdtempSync(join(tmpdir(), 'tagtrail-bench-'));
    const rules = [
      {
        level: 'Metadata',
        users: [TAGTRAIL_USER],
        omitStages: ['ResponseStarted', 'ResponseComplete'],
      },
    ];
    const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules };
    writeFileSync(join(dir, 'audit.json'), JSON.stringify(policy));
    const cluster = await Cluster.start(FLUX_VERSION, () => true, [
      `--audit-policy-file=${join(dir, 'audit.json')}`,
      `--audit-log-path=${join(dir, 'audit.log')}`,
    ]);
    const seeder = new Seeder(cluster);
    const fleet = new SimulatedFleet(
      cluster,
      await Prometheus.start(),
      await Kubelet.start(cluster.server),
      dir,
      shape,
      writesToEtcd ? seeder : null,
    );
    await once(fleet.sourceController.listen(0, '127.0.0.1'), 'listening');
    await fleet.reachSourceController(true);
    for (const team of fleet.teams) await fleet.pack(team);
    await seeder.createNamespaces(fleet.teams.map((team) => team.namespace));
    await seeder.create(fleet.teams.flatMap((team) => team.unrelated));
    await seeder.create(fleet.teams.flatMap((team) => team.manifests));
    await cluster.create(...CONTROLLERS.flatMap((name) => running(cluster.build, name)));
    fleet.loops = [fleet.renewLeases(), fleet.scrape(), fleet.churn()];
    return fleet;
  }

  async reachSourceController(isReachable: boolean) {
    const { port } = this.sourceController.address() as AddressInfo;
    this.kubelet.pods.set(SOURCE_POD, isReachable ? { artifacts: port } : {});
  }

  async release({ team, app }: App) {
    const [repository, policy] = team.select(app) as [Manifest, Manifest];
    await this.write(repository);
    await this.write(policy);
    if (!this.pushing.has(team))
      this.pushing.set(
        team,
        this.push(team).finally(() => this.pushing.delete(team)),
      );
    return (policy.status!.latestRef as { tag: string }).tag;
  }

  async stop() {
    this.isStopped = true;
    await Promise.allSettled([...this.loops, ...this.pushing.values()]);
    this.kubelet.stop();
    this.sourceController.close().closeAllConnections();
    await Promise.all([this.cluster.server.stop(), this.metrics.stop()]);
    rmSync(this.dir, { recursive: true });
  }

  private async write(manifest: Manifest) {
    const hasNewSpec = ['Deployment', 'HelmRelease'].includes(manifest.kind);
    this.writes += hasNewSpec ? 2 : 1;
    if (this.seeder) return this.seeder.update(manifest);
    if (hasNewSpec) await this.cluster.patch(manifest, { spec: manifest.spec });
    await this.cluster.writeStatus(manifest);
  }

  private async pack(team: Team) {
    const { bytes, digest } = await artifactOf(team.files);
    team.digest = digest;
    this.artifacts.set(`/${(team.git().status!.artifact as { path: string }).path}`, bytes);
  }

  private async push(team: Team) {
    await sleep(RUN_TIME);
    for (let apps = team.push(); apps.length > 0; apps = team.push()) {
      await this.pack(team);
      const manifests = team.deliver(apps, true);
      // The browser benchmark identifies its changes by `lastPushTime`, so do not overwrite that field.
      if (team === this.skippedTeam) delete manifests[0]!.status!.lastPushTime;
      for (const manifest of manifests) await this.write(manifest);
      await sleep(RUN_TIME);
    }
  }

  /**
   * Generates the background load: automation runs and image scans, as often as their intervals require. If
   * `rate` is higher than that, the extra changes are scans.
   */
  private async churn() {
    const scanned = this.apps.filter(({ team, app }) => app % team.shape.policiesPerImage === 0);
    const runsPerSecond = (this.teams.length * SECOND) / RUN_INTERVAL;
    const natural = runsPerSecond + (scanned.length * SECOND) / SCAN_INTERVAL;
    let [due, runsDue, runs, scans, last] = [0, 0, 0, 0, performance.now()];
    const next = async () => {
      if (++this.turn % RELEASE_EVERY === 0 && this.isScanning)
        return void (await this.release(this.apps[(this.turn * 7) % this.apps.length]!));
      if (runsDue >= 1) {
        runsDue -= 1;
        const team = this.teams[runs++ % this.teams.length]!;
        return team === this.skippedTeam ? undefined : this.write(team.automation([]));
      }
      const { team, app } = scanned[scans++ % scanned.length]!;
      if (this.isScanning) await this.write(team.repository(app));
    };
    const pending = new Set<Promise<unknown>>();
    while (!this.isStopped) {
      await sleep(10);
      const [rate, now] = [this.rate ?? natural, performance.now()];
      due = Math.min(due + (rate * (now - last)) / SECOND, rate + 1);
      runsDue += (runsPerSecond * (now - last)) / SECOND;
      last = now;
      for (; due >= 1 && pending.size < MOST_PENDING; due -= 1) {
        const change = next().finally(() => pending.delete(change));
        pending.add(change);
      }
    }
    await Promise.all(pending);
  }

  private async renewLeases() {
    for (; !this.isStopped; await sleep(5 * SECOND)) {
      for (const name of CONTROLLERS) {
        const [, lease] = this.cluster.build.controller(name);
        await this.cluster.patch(lease, { spec: { renewTime: lease.spec!.renewTime } });
      }
    }
  }

  private async scrape() {
    for (let from = Date.now() - 30 * MINUTE; !this.isStopped; await sleep(SECOND)) {
      if (Date.now() < from) continue;
      const times = [];
      for (; from <= Date.now(); from += SCRAPE_INTERVAL) times.push(from);
      await this.metrics.write(samplesBetween(times, this.teams));
    }
  }
}
