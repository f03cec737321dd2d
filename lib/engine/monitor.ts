// Watches one cluster, and keeps its findings, history and incidents up to date.
import { throttle } from 'es-toolkit';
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
import { TagReader } from '@/lib/sources/registry/tag-reader';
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
import { takeTurn } from './turns';

/**
 * Milliseconds to wait after a change, so that related changes (such as a controller's two status updates for
 * one run) are evaluated together.
 */
const BATCH_DELAY = 20;
/** Evaluation runs for this many milliseconds and then pauses for half as long, so that requests are served. */
const TIME_SLICE = 10;
/** The first evaluation gets longer slices, so that it also finishes while other clusters keep the thread busy. */
const FIRST_TIME_SLICE = 50;
/** How often rules that depend on the time are rerun, and incidents are updated. */
const TICK_INTERVAL = 2 * SECOND;

type Services = {
  store: EngineStore;
  log: Logger;
  announce(): void;

  peersOf(monitor: Monitor): Snapshot[];
  onTick(monitor: Monitor): void;
  /** If true, an image's tags are read from its registry only when a trace asks for them. */
  readsTagsOnDemand?: boolean;
  /** The name and API server address of every cluster that uses the same database. */
  addresses?: readonly ClusterAddress[];
  /**
   * Called after the monitor has discarded its state, because it identified the cluster or found a different
   * cluster at the address.
   */
  onRestart?(monitor: Monitor): void;
};

export class Monitor {
  readonly name: string;
  readonly slug: string;
  // `reset` replaces the following fields when the cluster is first identified, and whenever a different
  // cluster appears at the same address.
  recorder!: Recorder;
  incidents!: IncidentTracker;
  collector!: Collector | null;
  namespaces!: Namespaces;
  library!: MarkerLibrary | null;
  /** Null unless the operator has listed a registry. */
  tags!: TagReader | null;
  /**
   * The latest evaluation, which is the only cluster data that pages read. It is empty until every object has
   * been evaluated once.
   */
  current!: EvaluatedCluster;
  /** True once every watch has synced or failed, and every object has been evaluated. */
  isReady = false;
  /** True once `isReady` has been true. Unlike `isReady`, it stays true after a reset. */
  hasStarted = false;
  /** Warnings that auto-restart has given up on a controller, keyed by the controller's namespace and name. */
  readonly notices = new Map<string, { namespace: string; text: string }>();
  /**
   * The error from the last failed attempt to suspend or resume an object for a hold, keyed by
   * `idOf(object)`.
   */
  readonly holdFailures = new Map<string, string>();
  private readonly identity: ClusterIdentity | null;
  private store!: EngineStore;
  private evaluator!: Evaluator;
  private reader!: ClusterReader;
  private pods!: PodReader;
  private lastPublishedState = '';
  private loggedBlindSpots = new Set<string>();
  /** The number of ticks since incidents were last updated. */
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

  /**
   * False until Tagtrail knows which cluster this is. Data stored under the same name may belong to a
   * different cluster, so the store is not used before then.
   */
  get isIdentified(): boolean {
    return this.identity?.isIdentified ?? true;
  }

  /**
   * Throws if a different cluster now answers at this address, which can go unnoticed while the watches are
   * failing. Call it before changing anything in the cluster.
   */
  async confirmIdentity(): Promise<void> {
    const { evaluator } = this;
    if (!this.current.snapshot.sources.some(({ state }) => state === 'failing')) return;
    await this.identity?.check();
    if (evaluator !== this.evaluator)
      throw new Error(
        `Nothing was changed, because ${this.name} is now a different cluster. Reload the page, and check that you still want to make this change.`,
      );
  }

  /** `phase`, from 0 to 1, shifts the ticks, so that many monitors do not all have work at the same moment. */
  start(phase = 0): void {
    this.reader.follow();
    this.scheduleTick((1 - phase) * TICK_INTERVAL);
  }

  stop(): void {
    this.identity?.stop();
    clearTimeout(this.ticker);
    this.ticker = undefined;
    this.stopWork();
  }

  /**
   * Advances the clock and runs the work that is due, for up to `slice` milliseconds. Infinity runs all of
   * it.
   */
  refresh(slice = TIME_SLICE): void {
    this.pendingTicks += 1;
    this.work(slice, true);
  }

  private scheduleTick(delay: number): void {
    this.ticker = setTimeout(() => takeTurn(() => this.ticker && this.tick()), delay);
  }

  private tick(): void {
    this.scheduleTick(TICK_INTERVAL);
    this.refresh();
    this.library?.retry();
    this.pods.tick(this.current.snapshot);
    this.tags?.tick(this.current.snapshot);
    // Logging on the tick, and not at each change, reports watches that fail together as one unreachable
    // cluster.
    if (this.isReady) this.logBlindSpots();
    if (this.isIdentified) this.services.onTick(this);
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
    this.tags = connection.registries
      ? new TagReader(connection.registries, {
          now: () => api.now(),
          onRead: throttle(() => services.announce(), SECOND),
          isOnDemand: services.readsTagsOnDemand,
        })
      : null;
    this.reader = new ClusterReader(this.apiForFeeds(), this.evaluator.state, namespaces);
    this.current = {
      snapshot: this.evaluator.state.snapshot(api.now()),
      memory: this.recorder.memory,
      findings: [],
      advice: [],
      blindSpots: [
        { cluster: name, source: 'cluster', message: 'Tagtrail is still reading the cluster.' },
      ],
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
      if (evaluator !== this.evaluator)
        throw new Error(
          'Tagtrail is reading the cluster again from the start, because its identity is new or has changed.',
        );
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
    this.tags?.stop();
    this.refresh(Infinity);
    clearTimeout(this.nextWork.timer);
    this.nextWork = { at: 0 };
  }

  private scheduleWork(delay: number): void {
    const at = performance.now() + delay;
    if (at >= this.nextWork.at) return;
    clearTimeout(this.nextWork.timer);
    const work = (): void => {
      if (this.nextWork.timer !== timer) return;
      this.nextWork = { at: Infinity };
      this.work(this.isReady ? TIME_SLICE : FIRST_TIME_SLICE, false);
    };
    const timer = setTimeout(() => takeTurn(work), delay);
    this.nextWork = { at, timer };
  }

  private work(slice: number, isTick: boolean): void {
    const { evaluator, services } = this;
    try {
      this.reader.follow();
      // A partly synced cluster gives false findings. For example, an automation looks stalled until its
      // controller's Lease has been read.
      if (evaluator.state.isSyncing) return;
      evaluator.update(this.connection.api.now(), {
        metrics: this.collector?.current,
        markers: this.library?.current,
        pods: this.pods.current,
        registries: this.tags?.current,
        peers: services.peersOf(this),
      });
      if (!this.isReady) this.tags?.tick(evaluator.evaluated.snapshot);
      if (isTick || !this.isReady) evaluator.tick();
      evaluator.workUntil(performance.now() + slice);
      const wait = evaluator.dueAt - performance.now();
      // The first evaluation runs without pauses, because pages have little to show until it ends.
      this.scheduleWork(Math.max(wait, this.isReady ? TIME_SLICE / 2 : 0));
      if (this.isReady || evaluator.hasEvaluatedAll) this.publish(wait > 0);
    } catch (error) {
      services.log.error({ err: error, cluster: this.name }, 'Could not evaluate the cluster');
      const message =
        "An internal error stopped Tagtrail from checking this cluster, so its findings may be out of date. See Tagtrail's log for the error.";
      this.current = {
        ...evaluator.evaluated,
        blindSpots: [{ cluster: this.name, source: 'cluster', message }],
      };
    }
  }

  private publish(isIdle: boolean): void {
    const { evaluator, services, recorder } = this;
    const { evaluated } = evaluator;
    // Update incidents once the work from a tick is finished. On a cluster that is never idle, update them at
    // the following tick.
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
    const alreadyLogged = this.loggedBlindSpots;
    const spots = this.current.blindSpots.filter(
      ({ source }) =>
        !(source === 'metrics' && this.collector?.isStarting) &&
        !(source === 'markers' && this.library?.isSettling) &&
        !(source === 'registry' && !this.tags?.hasErrors),
    );
    this.loggedBlindSpots = new Set(spots.map(({ source }) => source));
    for (const { source, message } of spots) {
      if (!alreadyLogged.has(source)) log.warn({ cluster: this.name }, plain(message));
    }
    if (alreadyLogged.has('cluster') && !findUnreachableReason(this.current.snapshot)) {
      log.info({ cluster: this.name }, 'The cluster is reachable again.');
    }
  }
}
