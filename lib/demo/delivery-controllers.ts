// A simulated source-controller and kustomize-controller, and the rollouts that follow.
import type { Ref } from '@/lib/model/identity';
import { DEFAULT_FLUX_NAMESPACE } from '@/lib/model/kinds';
import { keyOf } from '@/lib/model/objects';
import type { Fields } from '@/lib/model/parse/fields';
import { MINUTE, SECOND } from '@/lib/text/time';
import { artifactOf, gitSpec, kustomizationSpec, ownerLabels, revisionOf } from './flux-builders';
import {
  buildDemoArchive,
  GIT_URL,
  MAIN,
  renderDefinitions,
  type GitServer,
  type RepositoryFile,
  type GitRevision,
} from './git-server';
import { Reconcile, succeeded } from './status-writer';
import { podTemplate, replicaCounts, workloadSpec } from './workload-builders';
import type { World } from './world';

export const SOURCE = { namespace: DEFAULT_FLUX_NAMESPACE, name: 'fleet' };
/** The Kustomization that applies the image objects. Each team has another for its workloads. */
export const ROOT = 'flux-system';

const REPLICAS = 3;
const PROGRESS_DEADLINE = 10 * MINUTE;

export function appliedBy(name: string): Fields {
  return { labels: ownerLabels({ ...SOURCE, name }) };
}

function crashingPodOf({ namespace, name }: Ref): Ref {
  return { namespace, name: `${name}-7c9d5f6b8-x4k2p` };
}

export class DeliveryControllers {
  /** The error that each team's Kustomization fails to build with, keyed by team name. */
  readonly buildErrors = new Map<string, string>();
  /** Each workload and tag that has been rolled out without a crash. */
  private readonly sound = new Set<string>();
  /** The workloads whose new tags crash, each with the pod's last message. */
  readonly crashing = new Map<string, string>();
  onArrival: () => void = () => undefined;
  private readonly kustomizations: string[] = [];
  private readonly applied = new Map<string, string>();
  private fetched: GitRevision | null = null;
  private definitions: ReturnType<typeof renderDefinitions> = [];

  constructor(
    private readonly world: World,
    private readonly git: GitServer,
  ) {
    world.put('GitRepository', SOURCE, { spec: gitSpec(GIT_URL) });
    this.addKustomization(ROOT, './clusters/demo');
  }

  addKustomization(name: string, path: string): void {
    const spec = kustomizationSpec(SOURCE.name, path);
    this.world.put('Kustomization', { ...SOURCE, name }, { spec });
    this.kustomizations.push(name);
  }

  artifactAt(path: string): Buffer | null {
    return this.fetched && path.includes(this.fetched.commit)
      ? buildDemoArchive(this.fetched, this.definitions).bytes
      : null;
  }

  fetch(): void {
    const { world } = this;
    const reconcile = new Reconcile(world, 'GitRepository', SOURCE);
    if (reconcile.isSuspended) return reconcile.skip();
    const [before, head] = [this.fetched, this.git.headOf(MAIN)];
    if (before === head) return reconcile.finish(succeeded('stored artifact'));
    this.fetched = head;
    const artifact = artifactOf(
      SOURCE,
      head.commit,
      world.stamp(),
      // Nothing downloads an artifact of the simulated past, so it needs no real digest.
      world.isLive ? buildDemoArchive(head, this.definitions).digest : undefined,
    );
    reconcile.finish(succeeded('stored artifact', { artifact }));
    for (const name of this.kustomizations) {
      // An apply that changes nothing records no history, so the simulated past skips it.
      const isSkipped = !world.isLive && before && this.changesFor(name).length === 0;
      if (!isSkipped)
        world.after((2 + 10 * world.random()) * SECOND, () => this.apply({ ...SOURCE, name }));
    }
  }

  /** Adds the manifests of Flux's own objects to the artifact. The simulated past does without them, to be quick. */
  addDefinitions(): void {
    const { world, fetched } = this;
    this.definitions = renderDefinitions(world);
    if (!fetched) return;
    const { digest } = buildDemoArchive(fetched, this.definitions);
    world.put('GitRepository', SOURCE, { status: { artifact: { digest } } });
  }

  applyAll(): void {
    for (const name of this.kustomizations) this.apply({ ...SOURCE, name });
  }

  apply(ref: Ref): void {
    const reconcile = new Reconcile(this.world, 'Kustomization', ref);
    const message = this.buildErrors.get(ref.name);
    if (message) return reconcile.finish({ ok: false, reason: 'BuildFailed', message });
    for (const manifest of this.changesFor(ref.name)) this.rollOut(manifest);
    const lastAppliedRevision = revisionOf(String(this.fetched?.commit));
    reconcile.finish(
      succeeded(`Applied revision: ${lastAppliedRevision}`, { lastAppliedRevision }),
    );
  }

  private changesFor(team: string): RepositoryFile[] {
    return [...(this.fetched?.manifests.values() ?? [])].filter(
      (each) => each.namespace === team && this.applied.get(keyOf(each)) !== each.tag,
    );
  }

  private rollOut(manifest: RepositoryFile): void {
    const { world } = this;
    const { kind, name, namespace, image, tag } = manifest;
    this.applied.set(keyOf(manifest), tag);
    const managedFields = [
      { manager: 'kustomize-controller', time: world.stamp(), fieldsV1: { 'f:spec': {} } },
    ];
    world.put(kind, manifest, {
      metadata: { ...appliedBy(namespace), managedFields },
      spec: workloadSpec(kind, name, REPLICAS, {
        containers: [{ name, image: `${image}:${tag}` }],
      }),
      ...(kind !== 'CronJob' && { status: this.statusOf(1, 'ReplicaSetUpdated') }),
    });
    if (kind === 'CronJob') return world.after(0, this.onArrival);
    const isRollback = this.sound.has(`${keyOf(manifest)} ${tag}`);
    const isCrashing = !isRollback && this.crashing.has(keyOf(manifest));
    if (isCrashing) {
      this.addCrashingPod(manifest);
      this.onArrival();
    } else this.sound.add(`${keyOf(manifest)} ${tag}`);
    if (isRollback) world.delete('Pod', crashingPodOf(manifest));
    const delay = (): number => (isRollback ? 3 : 15 + 70 * world.random() ** 3) * SECOND;
    world.after(isCrashing ? PROGRESS_DEADLINE : delay(), () => {
      if (this.applied.get(keyOf(manifest)) !== tag) return;
      const status = isCrashing
        ? this.statusOf(
            1,
            'ProgressDeadlineExceeded',
            `ReplicaSet "${name}-7c9d5f6b8" has timed out progressing.`,
          )
        : this.statusOf(REPLICAS, 'NewReplicaSetAvailable');
      world.put(kind, manifest, { status });
      this.onArrival();
    });
  }

  private addCrashingPod({ namespace, name, image, tag }: RepositoryFile): void {
    const terminated = {
      exitCode: 1,
      reason: 'Error',
      message: this.crashing.get(keyOf({ namespace, name })),
    };
    const container = {
      name,
      ready: false,
      restartCount: 11,
      state: { waiting: { reason: 'CrashLoopBackOff' } },
      lastState: { terminated },
    };
    this.world.put('Pod', crashingPodOf({ namespace, name }), {
      ...podTemplate(name, { containers: [{ name, image: `${image}:${tag}` }] }),
      status: { phase: 'Running', containerStatuses: [container] },
    });
  }

  private statusOf(updatedReplicas: number, reason: string, message = ''): Fields {
    return {
      ...replicaCounts(REPLICAS),
      updatedReplicas,
      conditions: [
        {
          type: 'Progressing',
          status: message ? 'False' : 'True',
          reason,
          message,
          lastUpdateTime: this.world.stamp(),
        },
      ],
    };
  }
}
