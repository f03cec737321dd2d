// Keeps the markers of one cluster's GitRepositories up to date.
import {
  UNREAD,
  type MarkerIndex,
  type Markers,
  type SourceReading,
} from '@/lib/analysis/markers/marker';
import { controllerOf } from '@/lib/model/controllers';
import { findCheckoutSource } from '@/lib/model/delivery';
import { groupBy } from '@/lib/model/group-by';
import { keyOf, type GitRepository } from '@/lib/model/objects';
import { leaderOf } from '@/lib/model/pods';
import { all, type Snapshot } from '@/lib/model/snapshot';
import { TrackedMap } from '@/lib/model/tracking/tracked-map';
import { statusOf, type KubeApi } from '@/lib/sources/kube/api';
import { MINUTE, SECOND } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import { readArchive } from './read-archive';
import { readCheckout } from './read-checkout';

const CONCURRENCY = 2;
const DOWNLOAD_TIMEOUT = MINUTE;
const RETRY_DELAY = 30 * SECOND;
const CHECKOUT_INTERVAL = 30 * SECOND;
const ARTIFACT_PATH = /^\/?(?:\w[\w.-]*\/){1,5}\w[\w.-]*$/;

/** Local folders, keyed by the GitRepository's `namespace/name`. */
export type Checkouts = Readonly<Record<string, string>>;

type Downloader = Pick<KubeApi, 'podArtifact'>;
type Outcome = { index: MarkerIndex | null; error: string | null; staleAt: number };
/** `server` is the pod that it downloads from. */
type Job = { key: string; lifetime: number; server?: string; read(): Promise<MarkerIndex> };
/**
 * A read that one GitRepository needs. Those with the same key, such as tenants' copies of one
 * repository, share it.
 */
type SourceJob = Job & Pick<SourceReading, 'from' | 'digest'> & { source: string };

export class MarkerLibrary {
  readonly current = new TrackedMap<string, SourceReading>();
  private readonly outcomes = new Map<string, Outcome>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly stopping = new AbortController();
  /** By their key. */
  private jobs = new Map<string, SourceJob[]>();
  private waiting: Job[] = [];
  /** The last attempt on each pod: null if it answered, and otherwise why it could not be reached. */
  private readonly servers = new Map<string, Outcome | null>();
  private readAt = -Infinity;
  private isOneShot = false;

  /** `api` is null for a dump. */
  constructor(
    private readonly api: Downloader | null,
    private readonly checkouts: Checkouts,
    private readonly onRead: () => void = () => undefined,
  ) {}

  get isReading(): boolean {
    return this.running.size > 0;
  }

  /** Whether the rules may not have seen all that has been read. */
  get isSettling(): boolean {
    return this.isReading || Date.now() - this.readAt < SECOND;
  }

  /** What has to be read for a snapshot. Pass it to `take`. */
  planJobs(snapshot: Snapshot): SourceJob[] {
    const mirrors = new Set(
      all(snapshot, 'ImageUpdateAutomation').map((each) => findCheckoutSource(snapshot, each)),
    );
    const fetched = [...mirrors].flatMap((source) =>
      source && this.api && !Object.hasOwn(this.checkouts, keyOf(source))
        ? [this.jobFor(this.api, snapshot, source)]
        : [],
    );
    const local = Object.entries(this.checkouts).map(([source, folder]): SourceJob => ({
      source,
      key: folder,
      from: 'checkout',
      digest: null,
      lifetime: CHECKOUT_INTERVAL,
      read: () => readCheckout(folder),
    }));
    return [...local, ...fetched];
  }

  /** Starts again on what has failed or gone stale, once its time has come. */
  retry(): void {
    const jobs = [...this.jobs.values()]
      .flatMap(([first]) => first ?? [])
      .filter(({ key }) => !this.running.has(key));
    const isStale = ({ key }: Job): boolean =>
      !this.isOneShot && Date.now() >= (this.outcomes.get(key)?.staleAt ?? Infinity);
    // `work` takes from the end, so new sources go first, in their order.
    this.waiting = [
      ...jobs.filter(({ key }) => !this.outcomes.has(key)),
      ...jobs.filter(isStale),
    ].reverse();
    this.startWaitingJobs();
  }

  async readOnce(snapshot: Snapshot): Promise<Markers> {
    this.setJobs(this.planJobs(snapshot));
    this.isOneShot = true;
    while (this.isReading) await Promise.race(this.running.values());
    return this.current;
  }

  stop(): void {
    this.stopping.abort();
  }

  private jobFor(api: Downloader, snapshot: Snapshot, source: GitRepository): SourceJob {
    const { artifact } = source;
    const controller = controllerOf(snapshot, source);
    const pod = controller && leaderOf(snapshot, controller)?.pod;
    const job = {
      source: keyOf(source),
      from: 'artifact',
      digest: artifact?.digest ?? null,
      lifetime: Infinity,
    } as const;
    const refuse = (why: string): SourceJob => ({
      ...job,
      key: why,
      read: () => Promise.reject(new Error(why)),
    });
    if (!artifact) return refuse('It has no artifact yet.');
    if (!ARTIFACT_PATH.test(artifact.path))
      return refuse("Its artifact's path is not one that source-controller writes.");
    const { path, digest } = artifact;
    if (!pod?.running) {
      const unreachable = refuse(
        'No running pod of source-controller is in sight to read its artifact from.',
      );
      return this.outcomes.get(digest)?.index ? { ...unreachable, key: digest } : unreachable;
    }
    const request = {
      path: path.replace(/^\/?/, '/'),
      timeout: DOWNLOAD_TIMEOUT,
      signal: this.stopping.signal,
    };
    return {
      ...job,
      key: digest,
      server: keyOf(pod),
      read: () => readArchive(api.podArtifact(pod, request), digest),
    };
  }

  /** Starts on the jobs that are new, and forgets the sources that have none. */
  setJobs(jobs: SourceJob[]): void {
    this.jobs = groupBy(jobs, ({ key }) => key);
    const [sources, servers] = [
      new Set(jobs.map(({ source }) => source)),
      new Set(jobs.map(({ server }) => server)),
    ];
    for (const key of this.outcomes.keys()) if (!this.jobs.has(key)) this.outcomes.delete(key);
    for (const source of this.current.keys()) if (!sources.has(source)) this.current.delete(source);
    for (const server of this.servers.keys()) if (!servers.has(server)) this.servers.delete(server);
    for (const key of this.jobs.keys()) this.publish(key);
    this.retry();
  }

  private startWaitingJobs(): void {
    for (
      let job = this.waiting.at(-1);
      job && !this.stopping.signal.aborted;
      job = this.waiting.at(-1)
    ) {
      const last = job.server === undefined ? null : this.servers.get(job.server);
      const isOutOfReach = last && (this.isOneShot || Date.now() < last.staleAt);
      // A pod that has not answered yet is tried alone, and its failure then counts for all of its artifacts.
      if (!isOutOfReach && this.running.size >= (last === null ? CONCURRENCY : 1)) return;
      this.waiting.pop();
      if (isOutOfReach) this.finish(job.key, last);
      else this.running.set(job.key, this.run(job));
    }
  }

  private async run({ key, lifetime, server, read }: Job): Promise<void> {
    let isOutOfReach = false;
    const outcome = await read().then(
      (index): Outcome => ({ index, error: null, staleAt: Date.now() + lifetime }),
      (error: unknown): Outcome => {
        const status = statusOf(error instanceof Error && error.cause);
        isOutOfReach = status === 'unreachable' || status === 403;
        return { index: null, error: messageOf(error), staleAt: Date.now() + RETRY_DELAY };
      },
    );
    this.running.delete(key);
    if (this.stopping.signal.aborted) return;
    if (server) this.servers.set(server, isOutOfReach ? outcome : null);
    this.finish(key, outcome);
    this.startWaitingJobs();
    this.onRead();
  }

  private finish(key: string, outcome: Outcome): void {
    this.outcomes.set(key, outcome);
    this.readAt = Date.now();
    this.publish(key);
  }

  private publish(key: string): void {
    const outcome = this.outcomes.get(key);
    for (const { source, from, digest } of this.jobs.get(key) ?? []) {
      const earlier = this.current.get(source);
      // Listed before it is read, since each new key reruns everyone who found theirs missing.
      if (!outcome && !earlier && from === 'artifact') this.current.set(source, UNREAD);
      if (!outcome) continue;
      const reading = {
        from,
        digest: outcome.index && digest,
        index: outcome.index ?? earlier?.index ?? null,
        error: outcome.error,
      };
      const isSame =
        earlier?.index === reading.index &&
        earlier.digest === reading.digest &&
        earlier.error === reading.error;
      if (!isSame) this.current.set(source, reading);
    }
  }
}
