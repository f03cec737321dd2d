// Keeps one cluster's judgement current.
import type { Logger } from 'pino';
import { slugOf } from '@/lib/model/slug';
import type { Snapshot } from '@/lib/model/snapshot';
import { unreachableBecause } from '@/lib/rules/blind-spots';
import type { Connection } from '@/lib/sources/connection';
import type { KubeApi } from '@/lib/sources/kube/api';
import { checkedApi } from '@/lib/sources/kube/checked-api';
import { PodReader } from '@/lib/sources/kube/pod-reader';
import { Reader } from '@/lib/sources/kube/reader';
import { MarkerLibrary } from '@/lib/sources/markers/library';
import type { Address } from '@/lib/store/cluster-store';
import { plain } from '@/lib/text/spans';
import { SECOND } from '@/lib/text/time';
import { followActions } from './actions/follow';
import { ClusterIdentity } from './cluster-identity';
import { Collector } from './collector';
import { NO_STORE, type EngineStore } from './engine-store';
import type { Recorder } from './history/recorder';
import type { IncidentTracker } from './incidents/tracker';
import { Judge } from './judge';
import type { Judgement } from './judgement';
import { Namespaces } from './namespaces';

/** Changes that come together, such as the two halves of a status, are judged together. */
const BATCH_DELAY = 20;
/** Judging stops after this many milliseconds, and pauses for half as long, so that requests get through. */
const SLICE = 10;
/** How often time passes for the rules, and incidents are brought up to date. */
const TICK = 2 * SECOND;

type Services = {
  store: EngineStore;
  log: Logger;
  announce(): void;

  peersOf(monitor: Monitor): Snapshot[];
  onTick(monitor: Monitor): void;
  /** Every cluster that shares the store. */
  addresses?: readonly Address[];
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
  current!: Judgement;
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
  private judge!: Judge;
  private reader!: Reader;
  private pods!: PodReader;
  private announced = '';
  private logged = new Set<string>();
  /** Ticks since the incidents were last brought up to date. */
  private ticksOwed = 0;
  private next: { at: number; timer?: NodeJS.Timeout } = { at: Infinity };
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
    return this.identity?.isSettled ?? true;
  }

  /** Call this before a write. While the feeds are failing, another cluster may have taken over the address unnoticed. */
  async confirmIdentity(): Promise<void> {
    const { judge } = this;
    if (!this.current.snapshot.sources.some(({ state }) => state === 'failing')) return;
    await this.identity?.check();
    if (judge !== this.judge)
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
    }, TICK);
  }

  stop(): void {
    this.identity?.stop();
    clearInterval(this.ticker);
    this.endWork();
  }

  /** Lets time pass, and starts on what is due. With a `slice` of Infinity, all of it is done at once. */
  refresh(slice = SLICE): void {
    this.ticksOwed += 1;
    this.work(slice, true);
  }

  private reset(): void {
    const { connection, services } = this;
    const { name, context, api, namespaces, metrics, checkouts } = connection;
    const store = (this.store = this.isIdentified ? services.store : NO_STORE);
    this.isReady = false;
    this.notices.clear();
    this.holdFailures.clear();
    this.next = { at: Infinity };
    this.judge = new Judge(
      { cluster: name, context, organisation: connection.organisation },
      store,
      () => this.workIn(BATCH_DELAY),
    );
    this.library = checkouts && new MarkerLibrary(api, checkouts, () => services.announce());
    const { library, judge } = this;
    if (library)
      judge.tasks.add({
        work: () => library.jobsIn(judge.judgement.snapshot),
        finish: (jobs) => library.take(jobs),
      });
    this.recorder = this.judge.recorder;
    this.incidents = this.judge.incidents;
    this.collector = metrics && new Collector(metrics, store, () => this.workIn(0));
    this.namespaces = new Namespaces(store, this);
    this.pods = new PodReader(api);
    this.reader = new Reader(this.apiForFeeds(), this.judge.state, namespaces);
    this.current = {
      snapshot: this.judge.state.snapshot(api.now()),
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
    const { identity, judge, connection } = this;
    if (!identity) return connection.api;
    return checkedApi(connection.api, identity.isSettled, async () => {
      await identity.check();
      if (judge !== this.judge) throw new Error('The monitor has restarted.');
    });
  }

  private restartAround(claim: () => void): void {
    this.endWork();
    try {
      claim();
    } finally {
      this.reset();
      this.reader.follow();
      this.services.onRestart?.(this);
      this.services.announce();
    }
  }

  private endWork(): void {
    this.reader.stop();
    this.collector?.stop();
    this.library?.stop();
    this.pods.stop();
    this.refresh(Infinity);
    clearTimeout(this.next.timer);
    this.next = { at: 0 };
  }

  private workIn(delay: number): void {
    const at = performance.now() + delay;
    if (at >= this.next.at) return;
    clearTimeout(this.next.timer);
    const timer = setTimeout(() => {
      this.next = { at: Infinity };
      this.work(SLICE, false);
    }, delay);
    this.next = { at, timer };
  }

  private work(slice: number, isTick: boolean): void {
    const { judge, services } = this;
    try {
      this.reader.follow();
      // Half a cluster gives wrong verdicts: an automation looks stalled until its Lease has been read.
      if (judge.state.isSyncing) return;
      judge.update(this.connection.api.now(), {
        metrics: this.collector?.current,
        markers: this.library?.current,
        pods: this.pods.current,
        peers: services.peersOf(this),
      });
      if (isTick || !this.isReady) judge.tick();
      judge.workUntil(performance.now() + slice);
      const wait = judge.dueAt - performance.now();
      // Before the first verdicts there is little to serve, so there is no pause.
      this.workIn(Math.max(wait, this.isReady ? SLICE / 2 : 0));
      if (this.isReady || judge.hasJudgedAll) this.publish(wait > 0);
    } catch (error) {
      services.log.error({ err: error, cluster: this.name }, 'Could not judge the cluster');
      const message =
        "Judging this cluster broke, so its verdicts may be stale. Tagtrail's log has the reason.";
      this.current = {
        ...judge.judgement,
        blindSpots: [{ cluster: this.name, source: 'cluster', message }],
      };
    }
  }

  private publish(isIdle: boolean): void {
    const { judge, services, recorder } = this;
    const { judgement } = judge;
    // Incidents wait for the findings that a tick brings, but on a cluster that is never idle only until the next one.
    if (!this.isReady || this.ticksOwed > (isIdle ? 0 : 1)) {
      this.ticksOwed = 0;
      recorder.observations.refreshDailyRates(judgement.snapshot);
      judge.trackIncidents();
    }
    this.current = judgement;
    this.isReady = this.hasStarted = true;
    this.collector?.tick(judgement.snapshot);
    const hasProgress = followActions(this.store, judgement);
    const state = `${judge.version} ${recorder.error}`;
    if (hasProgress || state !== this.announced) services.announce();
    this.announced = state;
  }

  private logBlindSpots(): void {
    const { log } = this.services;
    const known = this.logged;
    const spots = this.current.blindSpots.filter(
      ({ source }) =>
        !(source === 'metrics' && this.collector?.isStarting) &&
        !(source === 'markers' && this.library?.isSettling),
    );
    this.logged = new Set(spots.map(({ source }) => source));
    for (const { source, message } of spots) {
      if (!known.has(source)) log.warn({ cluster: this.name }, plain(message));
    }
    if (known.has('cluster') && !unreachableBecause(this.current.snapshot)) {
      log.info({ cluster: this.name }, 'The cluster answers again.');
    }
  }
}
