import type { Markers } from '@/lib/analysis/markers/marker';
import { Evaluator } from '@/lib/engine/evaluator';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import { ALL_KINDS, kindOf, KINDS, type Kind } from '@/lib/model/kinds';
import type { WorkloadPods } from '@/lib/model/workloads';
import { RULES } from '@/lib/rules/registry';
import type { Rule } from '@/lib/rules/rule';
import type { FeedSink } from '@/lib/sources/kube/feed';
import { IN_MEMORY } from '@/lib/store/database';
import { Store } from '@/lib/store/store';
import { parseDuration, SECOND } from '@/lib/text/time';
import { briefly, expectEveryCheckRan, NOW, parseAll, topicOf } from './cases';
import { builderFor, idOfManifest, type Build, type FluxVersion, type Manifest } from './manifests';

const FAULT_RULES = RULES.filter(({ code }) => topicOf({ code, cause: null }) === 'faults');

/**
 * Runs the real recorder, rules and store with a clock that the test controls. Only the network is simulated.
 */
export class Watched {
  readonly store = new Store(IN_MEMORY);
  readonly build: Build;
  /** A short summary of every finding that has been shown at any time during the test. */
  readonly everShown = new Set<string>();
  readonly everShownOnChain = new Set<string>();
  current!: EvaluatedCluster;
  evaluator!: Evaluator;
  renewsLeases = true;
  /** If false, a kind's watch is confirmed only when a test calls `endWatches`, as on a quiet cluster. */
  confirmsWatches = true;
  /** Set this to true in tests that make a check throw on purpose. */
  allowsFailedChecks = false;

  markers?: Markers;
  pods?: WorkloadPods;
  /** The time between two evaluations. It must not exceed 20 seconds, which is how long one watch lasts. */
  step = 5 * SECOND;
  private readonly manifests = new Map<string, Manifest>();
  private sinks = new Map<Kind, FeedSink>();
  private isWatching = false;

  constructor(
    version: FluxVersion,
    objects: (build: Build) => Manifest[],
    public now = NOW,
    /** Limits Tagtrail to one namespace, like the `-n` flag. */
    private readonly namespace: string | null = null,
  ) {
    this.build = builderFor(version, () => this.now);
    this.put(...objects(this.build));
    this.start();
  }

  get findings() {
    return briefly(this.current.findings);
  }

  get chainFindings() {
    return briefly(this.current.findings, 'chain');
  }

  /** Summarises each incident as its phase and its number of findings, oldest first. */
  get incidents() {
    const { incidents } = this.evaluator;
    return incidents.recent.map((each) => `${incidents.phaseOf(each)} ${each.members.length}`);
  }

  /** Starts Tagtrail, or starts it again on the same store. */
  start() {
    this.evaluator = new Evaluator(
      { cluster: 'lab', context: null },
      this.store,
      undefined,
      this.rules,
    );
    this.sinks = new Map(
      ALL_KINDS.map((kind) => [
        kind,
        this.evaluator.state.sinkFor(
          { kind, namespace: kind.startsWith('Image') ? this.namespace : null },
          () => this.now,
        ),
      ]),
    );
    this.relist();
  }

  stop() {
    this.isWatching = false;
    this.sinks.clear();
  }

  disconnect() {
    this.isWatching = false;
    for (const sink of this.sinks.values()) sink.failed('failing', 'No answer.');
    this.refresh();
  }

  /**
   * Lists the given kinds again (all kinds by default), as Tagtrail does when a watch ends or when it polls.
   */
  relist(...kinds: Kind[]) {
    this.isWatching = kinds.length === 0;
    for (const [kind, sink] of this.sinks) {
      if (kinds.length > 0 && !kinds.includes(kind)) continue;
      sink.listed(
        [[KINDS[kind].group, 'v1'].filter(Boolean).join('/')],
        parseAll([...this.manifests.values()].filter((manifest) => manifest.kind === kind)),
        this.now,
      );
    }
    this.refresh();
  }

  /** Lets every watch end on schedule, which proves that it worked until now. */
  endWatches() {
    for (const sink of this.sinks.values()) sink.alive(this.now);
  }

  put(...manifests: Manifest[]) {
    for (const manifest of manifests) {
      this.manifests.set(idOfManifest(manifest), manifest);
      this.tell(manifest, parseAll([manifest])[0]!);
    }
    this.refresh();
  }

  remove(manifest: Manifest) {
    this.manifests.delete(idOfManifest(manifest));
    this.tell(manifest, null);
    this.refresh();
  }

  pass(duration: string) {
    this.passUntil(this.now + parseDuration(duration)!);
  }

  passUntil(time: number) {
    while (this.now < time) {
      this.now = Math.min(this.now + this.step, time);
      const leases = [...this.manifests.values()].filter(
        ({ kind }) => kind === 'Lease' && this.renewsLeases,
      );
      this.put(
        ...leases.map((lease) => ({
          ...lease,
          spec: { ...lease.spec, renewTime: this.build.ago('0') },
        })),
      );
    }
  }

  /** Returns an object's timeline entries, oldest first. */
  entries(name = 'web', kind = 'ImageUpdateAutomation', namespace = 'apps') {
    const range = { from: 0, to: Infinity, sharedFrom: 0, limit: 1000, offset: 0 };
    return this.store.history
      .timeline({ cluster: 'lab', kind, namespace, name }, range)
      .items.reverse();
  }

  /** Summarises each timeline entry as its type and count, such as `run×3`. */
  story(name?: string, kind?: string) {
    return this.entries(name, kind).map(({ type, count }) =>
      count > 1 ? `${type}×${count}` : type,
    );
  }

  /** The rules to evaluate. Undefined means the same rules that Tagtrail runs in production. */
  protected get rules(): readonly Rule[] | undefined {
    return undefined;
  }

  private tell(manifest: Manifest, object: Parameters<FeedSink['changed']>[1]) {
    if (this.isWatching)
      this.sinks
        .get(kindOf(manifest.apiVersion, manifest.kind)!)!
        .changed(manifest.metadata, object, this.now);
  }

  private refresh() {
    if (this.sinks.size === 0) return;
    if (this.isWatching && this.confirmsWatches) this.endWatches();
    this.current = this.evaluator.evaluateAt(this.now, { markers: this.markers, pods: this.pods });
    if (!this.allowsFailedChecks) expectEveryCheckRan(this.current);
    for (const line of this.findings) this.everShown.add(line);
    for (const line of this.chainFindings) this.everShownOnChain.add(line);
  }
}

/**
 * A faster `Watched` for tests that check only faults. It skips the rules whose findings `findings` and
 * `everShown` filter out anyway. Those rules take most of the time when there are many automations.
 */
export class WatchedForFaults extends Watched {
  protected override get rules() {
    return FAULT_RULES;
  }
}
