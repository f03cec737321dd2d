// One cluster from end to end: changes in, history and findings out.
import type { Logger } from 'pino';
import { followActions } from '@/lib/actions/follow';
import { Recorder } from '@/lib/history/recorder';
import type { KubeApi } from '@/lib/kube/api';
import { ClusterState, type Change } from '@/lib/kube/cluster-state';
import { Reader } from '@/lib/kube/reader';
import { unreachableBecause } from '@/lib/rules/blind-spots';
import { evaluate, type Evaluation } from '@/lib/rules/evaluate';
import type { Context } from '@/lib/rules/rule';
import type { Store } from '@/lib/store/store';
import { SECOND } from '@/lib/text/time';
import { slugOf } from './slug';

/** Changes that come together, such as the two halves of a status, are judged together. */
const BATCH_DELAY = 100;
/** Deadlines pass without any object changing. */
const TICK = 2 * SECOND;

export type Connection = {
  name: string;
  context: string | null;
  server: string;
  userName: string;
  /** Empty for all. */
  namespaces: readonly string[];
  api: KubeApi;
};

export type Judgement = Context & Evaluation;

type Services = { store: Store; log: Logger; announce(): void };

export class Monitor {
  readonly name: string;
  readonly slug: string;
  readonly recorder: Recorder;
  /** The cluster as last judged. Pages read this and nothing else of it. */
  current: Judgement;
  /** Every feed has synced or failed once. */
  isReady = false;
  private readonly state: ClusterState;
  private readonly reader: Reader;
  private changes: Change[] = [];
  private shown = '';
  private batch: NodeJS.Timeout | undefined;
  private ticker: NodeJS.Timeout | undefined;

  constructor(
    readonly connection: Connection,
    private readonly services: Services,
  ) {
    const { name, context, api, namespaces } = connection;
    this.name = name;
    this.slug = slugOf(name);
    this.recorder = new Recorder(services.store, name);
    this.state = new ClusterState({ cluster: name, context }, (change) => this.collect(change));
    this.reader = new Reader(api, this.state, namespaces);
    this.current = this.unjudged();
  }

  start(): void {
    this.reader.follow();
    this.current = this.unjudged();
    this.ticker = setInterval(() => this.refresh(), TICK);
  }

  stop(): void {
    this.reader.stop();
    clearInterval(this.ticker);
    this.refresh();
  }

  refresh(): void {
    clearTimeout(this.batch);
    this.batch = undefined;
    try {
      this.judge();
    } catch (error) {
      this.services.log.error({ err: error, cluster: this.name }, 'Could not judge the cluster');
      const message =
        'Judging this cluster broke, so its verdicts are stale. This is a bug in Tagtrail; see its log.';
      this.current = {
        ...this.current,
        blindSpots: [{ cluster: this.name, source: 'cluster', message }],
      };
    }
  }

  private collect(change: Change): void {
    // A Lease is renewed every few seconds, which the next tick is soon enough for.
    if (change.type === 'changed' && change.object.kind === 'Lease') return;
    this.changes.push(change);
    this.batch ??= setTimeout(() => this.refresh(), BATCH_DELAY);
  }

  private unjudged(): Judgement {
    const snapshot = this.state.snapshot(this.connection.api.now());
    const blindSpots = [
      { cluster: this.name, source: 'cluster', message: 'Still reading the cluster.' },
    ];
    return {
      snapshot,
      memory: this.recorder.memory,
      findings: [],
      blindSpots,
      hasImageAutomation: false,
    };
  }

  private judge(): void {
    this.reader.follow();
    // Half a cluster gives wrong verdicts: an automation looks stalled until its Lease has been read.
    if (this.state.isSyncing) return;
    const changes = this.changes;
    this.changes = [];
    const snapshot = this.state.snapshot(this.connection.api.now());
    this.recorder.record(snapshot, changes);
    for (const { namespace, liveAt } of this.state.liveTimes('ImageUpdateAutomation')) {
      this.recorder.markWatched(namespace, liveAt);
    }

    const context = { snapshot, memory: this.recorder.memory };
    const earlier = this.current;
    this.current = Object.assign(context, evaluate(context));
    this.isReady = true;
    this.recorder.recordStalls(this.current.findings);
    this.recorder.flush();
    const hasProgress = followActions(this.services.store, context);

    this.logBlindSpots(earlier);
    const shown = JSON.stringify([
      this.current.findings,
      this.current.blindSpots,
      this.recorder.error,
    ]);
    if (changes.length > 0 || hasProgress || shown !== this.shown) this.services.announce();
    this.shown = shown;
  }

  private logBlindSpots(earlier: Judgement): void {
    const { log } = this.services;
    const known = new Set(this.shown ? earlier.blindSpots.map(({ source }) => source) : []);
    for (const { source, message } of this.current.blindSpots) {
      if (!known.has(source)) log.warn({ cluster: this.name }, message);
    }
    if (known.has('cluster') && !unreachableBecause(this.current.snapshot)) {
      log.info({ cluster: this.name }, 'The cluster answers again.');
    }
  }
}
