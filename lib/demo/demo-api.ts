import { setTimeout as sleep } from 'node:timers/promises';
import type { Pod } from '@/lib/model/controller-objects';
import type { Ref } from '@/lib/model/identity';
import { ALL_KINDS, KINDS, type Kind } from '@/lib/model/kinds';
import { fields, text, type Fields } from '@/lib/model/parse/fields';
import {
  KubeError,
  type KubeApi,
  type LogQuery,
  type Page,
  type PodRequest,
  type ResourceQuery,
  type Resource,
  type WatchEvent,
} from '@/lib/sources/kube/api';
import { SECOND } from '@/lib/text/time';
import type { ControllerProcess } from './controller-pods';
import type { FluxInstall } from './flux-install';
import { simulateDump, simulateLog } from './pod-output';
import type { ObjectRevision, World } from './world';

const POLL = 100;
const CONTROLLER_LAG = 400;
const REVISIONS_KEPT = 2000;

function kindOf({ apiVersion, plural }: Resource, fieldSelector = ''): Kind {
  if (fieldSelector.endsWith('=Pod')) return 'PodEvent';
  const kind = ALL_KINDS.find(
    (name) =>
      KINDS[name].plural === plural &&
      apiVersion.startsWith(KINDS[name].group) &&
      apiVersion.includes('/') === Boolean(KINDS[name].group),
  );
  if (!kind) throw new KubeError(404, `The demo has no ${plural}.`);
  return kind;
}

function isIn(object: unknown, namespace: string | null): boolean {
  return namespace === null || fields(fields(object).metadata).namespace === namespace;
}

/** Supports only the `app` label, which is the only label that the demo's workloads select pods by. */
function hasLabel(object: Fields, selector = ''): boolean {
  return (
    !selector.startsWith('app=') ||
    selector === `app=${text(fields(fields(object.metadata).labels).app)}`
  );
}

/** Serves the simulated cluster. Each call advances the simulation, so it needs no timer. */
export class DemoApi implements KubeApi {
  private readonly revisions: ObjectRevision[] = [];

  constructor(
    private readonly world: World,
    private readonly flux: FluxInstall,
  ) {
    world.subscribe((revision) => {
      if (this.revisions.push(revision) > REVISIONS_KEPT) this.revisions.shift();
    });
  }

  now(): number {
    return Date.now();
  }

  async discover(group: string): Promise<Resource[]> {
    return Object.values(KINDS)
      .filter((kind) => kind.group === group)
      .map(({ plural, versions }) => ({ apiVersion: `${group}/${versions[0]}`, plural }));
  }

  async list({ resource, namespace, fieldSelector, labelSelector }: ResourceQuery): Promise<Page> {
    this.world.advanceTo(this.now());
    const items = this.world
      .all(kindOf(resource, fieldSelector))
      .filter((object) => isIn(object, namespace) && hasLabel(object, labelSelector));
    return { items, resourceVersion: String(this.world.version), next: null };
  }

  async *watch(
    { resource, namespace, fieldSelector }: ResourceQuery,
    resourceVersion: string,
    seconds: number,
    signal: AbortSignal,
  ): AsyncGenerator<WatchEvent> {
    const kind = kindOf(resource, fieldSelector);
    const endsAt = this.now() + seconds * SECOND;
    let seen = Number(resourceVersion);
    while (this.now() < endsAt) {
      this.world.advanceTo(this.now());
      const missed = this.world.version - seen;
      if (missed > this.revisions.length)
        throw new KubeError(410, 'The resource version is too old.');
      const unseen = this.revisions.slice(this.revisions.length - missed);
      seen = this.world.version;
      yield* unseen.filter(
        (revision) => revision.kind === kind && isIn(revision.object, namespace),
      );
      await sleep(POLL, null, { signal });
    }
    yield { type: 'BOOKMARK', object: { metadata: { resourceVersion: String(seen) } } };
  }

  async patch(resource: Resource, ref: Ref, patch: object): Promise<unknown> {
    const kind = kindOf(resource);
    this.world.advanceTo(this.now());
    if (!this.world.get(kind, ref)) throw new KubeError(404, `${kind} ${ref.name} was not found.`);
    const patched = this.world.put(kind, ref, fields(patch));
    this.world.after(CONTROLLER_LAG, () => this.flux.reconcile(kind, ref));
    return patched;
  }

  async create(resource: Resource, namespace: string | null, body: object): Promise<unknown> {
    this.world.advanceTo(this.now());
    const name = text(fields(fields(body).metadata).generateName) + this.world.hex(5);
    return this.world.put(kindOf(resource), { namespace: namespace ?? '', name }, fields(body));
  }

  async deletePod(pod: Pod): Promise<void> {
    this.flux.pods.replace(this.instanceOf(pod).controller);
  }

  async *podLog(pod: Pod, query: LogQuery): AsyncGenerator<string> {
    yield simulateLog(this.flux, this.instanceOf(pod), this.now(), query);
  }

  /**
   * Returns a goroutine dump for any path. Pods are never asked for metrics, because `DemoMetrics` supplies
   * them.
   */
  async *podGet(pod: Pod): AsyncGenerator<string> {
    yield simulateDump(this.flux, this.instanceOf(pod), this.now());
  }

  async *podArtifact(_pod: Pod, { path }: PodRequest): AsyncGenerator<Uint8Array> {
    const artifact = this.flux.delivery.artifactAt(path);
    if (!artifact) throw new KubeError(404, `There is no artifact at ${path}.`);
    yield artifact;
  }

  private instanceOf({ controller, name }: Pod): ControllerProcess {
    this.world.advanceTo(this.now());
    const instance = this.flux.pods.instanceOf(controller);
    if (instance?.pod === name) return instance;
    throw new KubeError(404, `Pod ${name} was not found.`);
  }
}
