// Runs a complete Tagtrail server on an in-memory cluster that accepts patches. The test controls the clock.
import { EventEmitter, on } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import pino from 'pino';
import { localCaller } from '@/lib/auth/caller';
import { mergePatch } from '@/lib/demo/world';
import { FLUX_KINDS, kindOf, KINDS } from '@/lib/model/kinds';
import { Runtime } from '@/lib/server/runtime';
import { KubeError, type KubeApi, type Resource } from '@/lib/sources/kube/api';
import { IN_MEMORY } from '@/lib/store/database';
import { Store } from '@/lib/store/store';
import { formatTime } from '@/lib/text/time';
import { NOW } from './cases';
import { settingsWith, type Asker } from './demo';
import { connectionTo } from './fixed-cluster';
import { distinct, type Manifest } from './manifests';

const { suspendAnnotation } = FLUX_KINDS.ResourceSetInputProvider;

type Patch = { metadata?: Record<string, unknown>; spec?: object; status?: object };
type Owner = { manager: string; time: string; fieldsV1: object };

const pluralOf = ({ apiVersion, kind }: Manifest) => KINDS[kindOf(apiVersion, kind)!].plural;
const annotationsOf = ({ metadata }: Manifest) => metadata.annotations ?? {};
const suspendField = (object: Manifest) =>
  object.kind === 'ResourceSetInputProvider'
    ? annotationsOf(object)[suspendAnnotation]
    : object.spec?.suspend;

export class ChangingCluster {
  now = NOW;
  /** How many more patches succeed before the API server starts to refuse them. */
  patchesLeft = Infinity;
  /** The plural name of a kind that the API server refuses to list. */
  forbidden: string | null = null;
  runtime!: Runtime;
  readonly store = new Store(IN_MEMORY);
  private readonly objects: Manifest[] = [];
  private readonly events = new EventEmitter().setMaxListeners(0);
  private version = 0;

  static async start(objects: Manifest[]) {
    const cluster = new ChangingCluster();
    // Keep the in-memory database open, so that its data survives a simulated restart.
    cluster.store.close = () => undefined;
    for (const object of distinct(objects)) cluster.create(object);
    await cluster.restart();
    return cluster;
  }

  get admin(): Asker {
    return { runtime: this.runtime, caller: localCaller([{ name: 'lab', userName: 'admin' }]) };
  }

  get monitor() {
    return this.runtime.clusters[0]!;
  }

  get(name: string, plural = 'imageupdateautomations') {
    return this.objects.find((each) => pluralOf(each) === plural && each.metadata.name === name)!;
  }

  isSuspended(name: string) {
    return this.get(name).spec!.suspend === true;
  }

  create(object: Manifest) {
    this.objects.push(structuredClone(object));
    this.publish(this.objects.at(-1)!);
  }

  /** Applies a merge patch. As on a real API server, whoever changes the suspend field becomes its owner. */
  write(object: Manifest, manager: string, patch: Patch) {
    const before = suspendField(object);
    Object.assign(object, mergePatch(object, patch));
    const metadata = object.metadata as { managedFields?: Owner[] };
    if (suspendField(object) !== before) {
      const field =
        object.kind === 'ResourceSetInputProvider'
          ? { 'f:metadata': { 'f:annotations': { [`f:${suspendAnnotation}`]: {} } } }
          : { 'f:spec': { 'f:suspend': {} } };
      const others = (metadata.managedFields ?? [])
        .filter((each) => each.manager !== manager)
        .map((each) => ({ ...each, fieldsV1: { 'f:spec': {} } }));
      const notes = Object.keys(annotationsOf(object)).filter((key) =>
        key.startsWith('tagtrail.dev/'),
      );
      const ofNotes = {
        'f:metadata': { 'f:annotations': Object.fromEntries(notes.map((key) => [`f:${key}`, {}])) },
      };
      const own = {
        manager,
        time: formatTime(this.now),
        fieldsV1: suspendField(object) === undefined ? {} : field,
      };
      metadata.managedFields = [...others, own].map((each) =>
        each.manager === 'tagtrail'
          ? { ...each, fieldsV1: mergePatch(each.fieldsV1, ofNotes) as object }
          : each,
      );
    }
    this.publish(object);
  }

  async restart(settings = {}) {
    this.runtime?.stop();
    const connection = await connectionTo({ objects: [] }, () => this.now);
    connection.api = { ...connection.api, ...this.api() };
    connection.checkouts = null;
    this.runtime = new Runtime(
      settingsWith(settings),
      this.store,
      [connection],
      pino({ enabled: false }),
    );
    // Stop the loop that enforces holds from running by itself, so that the test decides when it runs.
    this.runtime.holdKeepers.get(this.monitor)!.wake = () => undefined;
    this.monitor.start();
    clearInterval(this.monitor['ticker']);
    do await this.observe();
    while (!this.monitor.isReady);
  }

  stop() {
    this.runtime.stop();
  }

  /** Lets Tagtrail read the cluster's current state, without changing the cluster. */
  async observe() {
    await setImmediate();
    this.monitor.refresh(Infinity);
  }

  /**
   * Lets Tagtrail read the cluster, suspend or resume automations to match the freezes, and read the result.
   */
  async settle() {
    await this.observe();
    await this.runtime.holdKeepers.get(this.monitor)!.run();
    await this.observe();
  }

  /**
   * Advances the clock. Each step sends the watches a bookmark event, or Tagtrail would consider them
   * disconnected.
   */
  async wait(duration: number) {
    this.now += duration;
    this.events.emit('any', { type: 'BOOKMARK', object: {} });
    await this.observe();
  }

  private publish(object: Manifest) {
    Object.assign(object.metadata, { resourceVersion: String((this.version += 1)) });
    this.events.emit(
      'any',
      { type: 'MODIFIED', object: structuredClone(object) },
      pluralOf(object),
    );
  }

  private api(): Pick<KubeApi, 'list' | 'watch' | 'patch'> {
    const { events } = this;
    const isOf = ({ plural, apiVersion }: Resource, object: Manifest) =>
      pluralOf(object) === plural && !apiVersion.includes('knative');
    return {
      list: async ({ resource, namespace }) => {
        if (resource.plural === this.forbidden) throw new KubeError(403, 'Forbidden');
        return {
          items: structuredClone(
            this.objects.filter(
              (each) =>
                isOf(resource, each) &&
                (namespace ?? each.metadata.namespace) === each.metadata.namespace,
            ),
          ),
          resourceVersion: String(this.version),
          next: null,
        };
      },
      async *watch({ resource }, _version, _seconds, signal) {
        for await (const [event, plural] of on(events, 'any', { signal }))
          if ((plural ?? resource.plural) === resource.plural) yield event;
      },
      patch: async (resource, { name }, patch: Patch) => {
        if ((this.patchesLeft -= 1) < 0) throw new KubeError(500, 'etcd is down');
        const object = this.get(name, resource.plural);
        const { resourceVersion } = object.metadata as { resourceVersion?: string };
        if ((patch.metadata?.resourceVersion ?? resourceVersion) !== resourceVersion)
          throw new KubeError(409, 'The object has been modified.');
        this.write(object, 'tagtrail', patch);
        return object;
      },
    };
  }
}
