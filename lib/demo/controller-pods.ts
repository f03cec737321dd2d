// The simulated Deployments, pods and Leases of Flux's controllers.
import type { Ref } from '@/lib/model/identity';
import { CONTROLLER_NAMES, DEFAULT_FLUX_NAMESPACE, type ControllerName } from '@/lib/model/kinds';
import type { Fields } from '@/lib/model/parse/fields';
import { SECOND } from '@/lib/text/time';
import {
  controllerPodSpec,
  controllerStatus,
  leaseSpec,
  managerStatus,
  podTemplate,
  workloadSpec,
} from './workload-builders';
import type { World } from './world';

/** The demo runs an old helm-controller on purpose, because that version has a known leak. */
const VERSIONS: Record<ControllerName, string> = {
  'image-automation-controller': 'v1.2.1',
  'image-reflector-controller': 'v1.2.1',
  'source-controller': 'v1.9.1',
  'kustomize-controller': 'v1.9.1',
  'helm-controller': 'v1.3.0',
  'notification-controller': 'v1.9.1',
};

/** One run of a controller's process. `to` is Infinity while it is running. */
export type ControllerProcess = {
  controller: ControllerName;
  pod: string;
  from: number;
  to: number;
  restarts: number;
};

const refTo = (name: string): Ref => ({ namespace: DEFAULT_FLUX_NAMESPACE, name });

function podSpecOf(name: ControllerName): Fields {
  const limits = name === 'helm-controller' ? { cpu: '200m', memory: '256Mi' } : undefined;
  return controllerPodSpec(name, { tag: VERSIONS[name], limits });
}

export class ControllerPods {
  readonly instances: ControllerProcess[] = [];

  constructor(
    private readonly world: World,
    private readonly onLead: (instance: ControllerProcess) => void,
  ) {}

  deploy(): void {
    for (const name of CONTROLLER_NAMES) {
      this.world.put('Deployment', refTo(name), {
        spec: workloadSpec('Deployment', name, 1, podSpecOf(name)),
        status: controllerStatus(1, true, this.world.stamp()),
      });
      this.elect(this.startPod(name));
    }
  }

  instanceOf(controller: ControllerName): ControllerProcess | undefined {
    return this.instances.findLast((instance) => instance.controller === controller);
  }

  renewLeases(): void {
    for (const name of CONTROLLER_NAMES) this.lease(name, {});
  }

  /** Simulates deleting the controller's pod: a new one starts and becomes leader. */
  replace(controller: ControllerName): void {
    const { world } = this;
    const old = this.instanceOf(controller);
    if (!old) return;
    world.put('Pod', refTo(old.pod), { metadata: { deletionTimestamp: world.stamp() } });
    world.after(2 * SECOND, () => {
      for (const instance of this.instances)
        if (instance.pod === old.pod) instance.to = Math.min(instance.to, world.now);
      world.delete('Pod', refTo(old.pod));
      const instance = this.startPod(controller);
      world.after(2 * SECOND, () => this.elect(instance));
    });
  }

  killForMemory(old: ControllerProcess): void {
    if (old !== this.instanceOf(old.controller)) return;
    old.to = this.world.now;
    const terminated = {
      reason: 'OOMKilled',
      exitCode: 137,
      startedAt: this.world.stamp(old.from),
      finishedAt: this.world.stamp(),
    };
    this.elect(this.startContainer({ ...old, restarts: old.restarts + 1 }, terminated));
  }

  private startPod(controller: ControllerName): ControllerProcess {
    const pod = `${controller}-6d5f8c7b9-${this.world.hex(5)}`;
    this.world.put('Pod', refTo(pod), podTemplate(controller, podSpecOf(controller)));
    return this.startContainer({ controller, pod, restarts: 0 });
  }

  private startContainer(
    of: Omit<ControllerProcess, 'from' | 'to'>,
    terminated?: Fields,
  ): ControllerProcess {
    const instance = { ...of, from: this.world.now, to: Infinity };
    const container = managerStatus(
      { startedAt: this.world.stamp() },
      instance.restarts,
      terminated,
    );
    this.world.put('Pod', refTo(instance.pod), {
      status: { phase: 'Running', containerStatuses: [container] },
    });
    this.instances.push(instance);
    return instance;
  }

  private elect(instance: ControllerProcess): void {
    this.lease(instance.controller, leaseSpec(instance.pod, this.world.hex(8), this.world.stamp()));
    this.onLead(instance);
  }

  private lease(name: string, spec: object): void {
    this.world.put('Lease', refTo(`${name}-leader-election`), {
      spec: { ...spec, renewTime: this.world.stamp() },
    });
  }
}
