// Keeps one cluster's judgement current.
import type { Logger } from 'pino';
import { slugOf } from '@/lib/model/slug';
import type { Snapshot } from '@/lib/model/snapshot';
import { findUnreachableReason } from '@/lib/rules/blind-spots';
import type { Connection } from '@/lib/sources/connection';
import type { KubeApi } from '@/lib/sources/kube/api';
import { withIdentityCheck } from '@/lib/sources/kube/checked-api';
import { PodReader } from '@/lib/sources/kube/pod-reader';
import { ClusterReader } from '@/lib/sources/kube/reader';
import { MarkerLibrary } from '@/lib/sources/markers/library';
import type { ClusterAddress } from '@/lib/store/cluster-store';
import { plain } from '@/lib/text/spans';
import { SECOND } from '@/lib/text/time';
import { followActions } from './actions/follow';
import { ClusterIdentity } from './cluster-identity';
import { Collector } from './collector';
import { NO_STORE, type EngineStore } from './engine-store';
import type { Recorder } from './history/recorder';
import type { IncidentTracker } from './incidents/tracker';
import { Evaluator } from './evaluator';
import type { EvaluatedCluster } from './evaluated-cluster';
import { Namespaces } from './namespaces';

/** Changes that come together, such as the two halves of a status, are judged together. */
const BATCH_DELAY = 20;
/** Judging stops after this many milliseconds, and pauses for half as long, so that requests get through. */
const TIME_SLICE = 10;
/** How often time passes for the rules, and incidents are brought up to date. */
const TICK_INTERVAL = 2 * SECOND;

type Services = {
  store: EngineStore;
  log: Logger;
  announce(): void;

  peersOf(monitor: Monitor): Snapshot[];
  onTick(monitor: Monitor): void;
  /** Every cluster that shares the store. */
  addresses?: readonly ClusterAddress[];
  /** The monitor has dropped all that it knew, because the cluster's identity is new. */
  onRestart?(monitor: Monitor): void;
};

export class Monitor {
  readonly name: string;
  readonly slug: string;
  // These are replaced when the cluster is identified, and when another cluster takes its place.
  recorder!: Recorder;
  incidents!: IncidentTracker;
  collector!: Collector | null;
  namespaces!: Namespaces;
  library!: MarkerLibrary | null;
  /** Pages read this and nothing else of the cluster. It is empty until all of the cluster has been judged once. */
  current!: EvaluatedCluster;
  /** Every feed has synced or failed once, and every object has been judged. */
  isReady = false;
  /** It has been ready at least once. */
  hasStarted = false;
  /** What someone has to be told about a controller, by its key: that auto-restart has given up on it. */
  readonly notices = new Map<string, { namespace: string; text: string }>();
  /** Why an object's holds could not be changed, by `idOf`. */
  readonly holdFailures = new Map<string, string>();
  private readonly identity: ClusterIdentity | null;
  private store!: EngineStore;
  private evaluator!: Evaluator;
  private reader!: ClusterReader;
  private pods!: PodReader;
  private lastPublishedState = '';
  private loggedBlindSpots = new Set<string>();
  /** Ticks since the incidents were last brought up to date. */
  private pendingTicks = 0;
  private nextWork: { at: number; timer?: NodeJS.Timeout } = { at: Infinity };
  private ticker: NodeJS.Timeout | undefined;

  constructor(
    readonly connection: Connection,
    private readonly services: Services,
  ) {
    const { name, api } = connection;
    const { store, log, addresses = [] } = services;
    this.name = name;
    this.slug = slugOf(name);
    this.identity =
      store.clusters && api.authority
        ? new ClusterIdentity(connection, {
            clusters: store.clusters,
            log,
            peers: addresses.filter((each) => each.name !== name),
            restartAround: (claim) => this.restartAround(claim),
          })
        : null;
    this.reset();
  }

  /** Until then, what is stored under its name may be of another cluster, so none of that is read or written. */
  get isIdentified(): boolean {
    return this.identity?.isIdentified ?? true;
  }

  /** Call this before a write. While the feeds are failing, another cluster may have taken over the address unnoticed. */
  async confirmIdentity(): Promise<void> {
    const { evaluator } = this;
    if (!this.current.snapshot.sources.some(({ state }) => state === 'failing')) return;
    await this.identity?.check();
    if (evaluator !== this.evaluator)
      throw new Error(`Nothing was changed, because ${this.name} is now a different cluster.`);
  }

  start(): void {
    this.reader.follow();
    this.ticker = setInterval(() => {
      this.refresh();
      this.library?.retry();
      this.pods.tick(this.current.snapshot);
      // On the tick, so that feeds which fail together are logged as one dead cluster.
      if (this.isReady) this.logBlindSpots();
      if (this.isIdentified) this.services.onTick(this);
    }, TICK_INTERVAL);
  }

  stop(): void {
    this.identity?.stop();
    clearInterval(this.ticker);
    this.stopWork();
  }

  /** Lets time pass, and starts on what is due. With a `slice` of Infinity, all of it is done at once. */
  refresh(slice = TIME_SLICE): void {
    this.pendingTicks += 1;
    this.work(slice, true);
  }

  private reset(): void {
    const { connection, services } = this;
    const { name, context, api, namespaces, metrics, checkouts } = connection;
    const store = (this.store = this.isIdentified ? services.store : NO_STORE);
    this.isReady = false;
    this.notices.clear();
    this.holdFailures.clear();
    this.nextWork = { at: Infinity };
    this.evaluator = new Evaluator(
      { cluster: name, context, organisation: connection.organisation },
      store,
      () => this.scheduleWork(BATCH_DELAY),
    );
    this.library = checkouts && new MarkerLibrary(api, checkouts, () => services.announce());
    const { library, evaluator } = this;
    if (library)
      evaluator.tasks.add({
        work: () => library.planJobs(evaluator.evaluated.snapshot),
        finish: (jobs) => library.setJobs(jobs),
      });
    this.recorder = this.evaluator.recorder;
    this.incidents = this.evaluator.incidents;
    this.collector = metrics && new Collector(metrics, store, () => this.scheduleWork(0));
    this.namespaces = new Namespaces(store, this);
    this.pods = new PodReader(api);
    this.reader = new ClusterReader(this.apiForFeeds(), this.evaluator.state, namespaces);
    this.current = {
      snapshot: this.evaluator.state.snapshot(api.now()),
      memory: this.recorder.memory,
      findings: [],
      advice: [],
      blindSpots: [{ cluster: name, source: 'cluster', message: 'Still reading the cluster.' }],
      hasImageAutomation: false,
      appStatuses: new Map(),
      healths: new Map(),
    };
  }

  private apiForFeeds(): KubeApi {
    const { identity, evaluator, connection } = this;
    if (!identity) return connection.api;
    return withIdentityCheck(connection.api, identity.isIdentified, async () => {
      await identity.check();
      if (evaluator !== this.evaluator) throw new Error('The monitor has restarted.');
    });
  }

  private restartAround(claim: () => void): void {
    this.stopWork();
    try {
      claim();
    } finally {
      this.reset();
      this.reader.follow();
      this.services.onRestart?.(this);
      this.services.announce();
    }
  }

  private stopWork(): void {
    this.reader.stop();
    this.collector?.stop();
    this.library?.stop();
    this.pods.stop();
    this.refresh(Infinity);
    clearTimeout(this.nextWork.timer);
    this.nextWork = { at: 0 };
  }

  private scheduleWork(delay: number): void {
    const at = performance.now() + delay;
    if (at >= this.nextWork.at) return;
    clearTimeout(this.nextWork.timer);
    const timer = setTimeout(() => {
      this.nextWork = { at: Infinity };
      this.work(TIME_SLICE, false);
    }, delay);
    this.nextWork = { at, timer };
  }

  private work(slice: number, isTick: boolean): void {
    const { evaluator, services } = this;
    try {
      this.reader.follow();
      // Half a cluster gives wrong verdicts: an automation looks stalled until its Lease has been read.
      if (evaluator.state.isSyncing) return;
      evaluator.update(this.connection.api.now(), {
        metrics: this.collector?.current,
        markers: this.library?.current,
        pods: this.pods.current,
        peers: services.peersOf(this),
      });
      if (isTick || !this.isReady) evaluator.tick();
      evaluator.workUntil(performance.now() + slice);
      const wait = evaluator.dueAt - performance.now();
      // Before the first verdicts there is little to serve, so there is no pause.
      this.scheduleWork(Math.max(wait, this.isReady ? TIME_SLICE / 2 : 0));
      if (this.isReady || evaluator.hasEvaluatedAll) this.publish(wait > 0);
    } catch (error) {
      services.log.error({ err: error, cluster: this.name }, 'Could not judge the cluster');
      const message =
        "Judging this cluster broke, so its verdicts may be stale. Tagtrail's log has the reason.";
      this.current = {
        ...evaluator.evaluated,
        blindSpots: [{ cluster: this.name, source: 'cluster', message }],
      };
    }
  }

  private publish(isIdle: boolean): void {
    const { evaluator, services, recorder } = this;
    const { evaluated } = evaluator;
    // Incidents wait for the findings that a tick brings, but on a cluster that is never idle only until the next one.
    if (!this.isReady || this.pendingTicks > (isIdle ? 0 : 1)) {
      this.pendingTicks = 0;
      recorder.observations.refreshDailyRates(evaluated.snapshot);
      evaluator.trackIncidents();
    }
    this.current = evaluated;
    this.isReady = this.hasStarted = true;
    this.collector?.tick(evaluated.snapshot);
    const hasProgress = followActions(this.store, evaluated);
    const state = `${evaluator.version} ${recorder.error}`;
    if (hasProgress || state !== this.lastPublishedState) services.announce();
    this.lastPublishedState = state;
  }

  private logBlindSpots(): void {
    const { log } = this.services;
    const known = this.loggedBlindSpots;
    const spots = this.current.blindSpots.filter(
      ({ source }) =>
        !(source === 'metrics' && this.collector?.isStarting) &&
        !(source === 'markers' && this.library?.isSettling),
    );
    this.loggedBlindSpots = new Set(spots.map(({ source }) => source));
    for (const { source, message } of spots) {
      if (!known.has(source)) log.warn({ cluster: this.name }, plain(message));
    }
    if (known.has('cluster') && !findUnreachableReason(this.current.snapshot)) {
      log.info({ cluster: this.name }, 'The cluster answers again.');
    }
  }
}
