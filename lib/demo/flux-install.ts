// The simulated cluster's Flux installation, and the teams that use it.
import { DEFAULT_FLUX_NAMESPACE, type Kind } from '@/lib/flux/kinds';
import type { Ref } from '@/lib/flux/model';
import { SECOND } from '@/lib/text/time';
import { AutomationController } from './automation-controller';
import { ReflectorController, SCAN_INTERVAL_MINUTES } from './reflector-controller';
import { Reconcile, succeeded } from './status-writer';
import type { World } from './world';

export const GIT_URL = 'ssh://git@git.example.com/platform/fleet.git';
const SOURCE = { namespace: DEFAULT_FLUX_NAMESPACE, name: 'fleet' };
const CONTROLLERS = {
  'image-automation-controller': 'v1.2.1',
  'image-reflector-controller': 'v1.2.1',
  'source-controller': 'v1.9.1',
  'kustomize-controller': 'v1.9.1',
  'notification-controller': 'v1.9.1',
};

export type Team = { name: string; interval: string; apps: string[] };

export function automationOf(team: string): Ref {
  return { namespace: team, name: 'images' };
}

export class FluxInstall {
  readonly automations: AutomationController;
  readonly reflector: ReflectorController;
  private head: string;

  constructor(private readonly world: World) {
    this.head = world.hex(40);
    this.reflector = new ReflectorController(world, (namespace) =>
      this.automations.wake(namespace),
    );
    this.automations = new AutomationController(world, (commit) => {
      this.head = commit;
      world.after(5 * SECOND, () => this.reconcile('GitRepository', SOURCE));
    });
    for (const [name, version] of Object.entries(CONTROLLERS)) this.deploy(name, version);
    world.put('GitRepository', SOURCE, {
      spec: { url: GIT_URL, ref: { branch: 'main' }, interval: '1m', timeout: '60s' },
    });
    this.reconcile('GitRepository', SOURCE);
  }

  addTeam({ name: team, interval, apps }: Team): void {
    const { world } = this;
    for (const app of apps) this.addApp(team, app);
    world.put('ImageUpdateAutomation', automationOf(team), {
      spec: {
        interval,
        sourceRef: { kind: 'GitRepository', ...SOURCE },
        git: { commit: { author: { name: 'flux', email: 'flux@example.com' } } },
        update: { strategy: 'Setters', path: `./apps/${team}` },
      },
    });
    world.after((5 + world.random() * 50) * SECOND, () => this.automations.add(automationOf(team)));
  }

  addReceiver(team: string): void {
    const ref = { namespace: team, name: 'registry' };
    const resources = [{ kind: 'ImageRepository', name: '*', matchLabels: {} }];
    this.world.put('Receiver', ref, { spec: { type: 'harbor', resources } });
    this.reconcile('Receiver', ref);
  }

  /** What the controllers do when they see an object patched. */
  reconcile(kind: Kind, ref: Ref): void {
    if (kind === 'ImageUpdateAutomation') return this.automations.wake(ref.namespace);
    if (kind === 'ImageRepository') return this.reflector.scan(ref);
    if (kind === 'ImagePolicy') return this.reflector.select(ref);
    const reconcile = new Reconcile(this.world, kind, ref);
    if (reconcile.isSuspended) return reconcile.skip();
    const artifact = { revision: `main@sha1:${this.head}`, lastUpdateTime: this.world.stamp() };
    reconcile.finish(
      kind === 'GitRepository'
        ? succeeded('stored artifact', { artifact })
        : succeeded('Receiver initialized'),
    );
  }

  renewLeases(): void {
    for (const name of Object.keys(CONTROLLERS)) this.lease(name, {});
  }

  restartAutomationController(): void {
    this.elect('image-automation-controller');
    this.automations.restart();
  }

  private addApp(team: string, app: string): void {
    const { world } = this;
    const image = app.includes('/') ? app : `registry.example.com/${team}/${app}`;
    const ref = { namespace: team, name: app.split('/').at(-1) ?? app };
    const [major, minor] = [1 + Math.floor(world.random() * 4), Math.floor(world.random() * 20)];
    world.put('ImageRepository', ref, { spec: { image, interval: `${SCAN_INTERVAL_MINUTES}m` } });
    world.put('ImagePolicy', ref, {
      spec: { imageRepositoryRef: { name: ref.name }, policy: { semver: { range: '>=1.0.0' } } },
    });
    const tags = [0, 1, 2].map((patch) => `${major}.${minor}.${patch}`);
    this.reflector.add({ ...ref, image, tags, admits: /^[\d.]+$/, scanError: null });
  }

  private deploy(name: string, version: string): void {
    const container = {
      name: 'manager',
      image: `ghcr.io/fluxcd/${name}:${version}`,
      args: ['--enable-leader-election'],
    };
    const available = { type: 'Available', status: 'True', lastTransitionTime: this.world.stamp() };
    this.world.put(
      'Deployment',
      { namespace: DEFAULT_FLUX_NAMESPACE, name },
      {
        spec: {
          replicas: 1,
          selector: { matchLabels: { app: name } },
          template: { spec: { containers: [container] } },
        },
        status: { availableReplicas: 1, conditions: [available] },
      },
    );
    this.elect(name);
  }

  private elect(name: string): void {
    const holderIdentity = `${name}-${this.world.hex(9)}-${this.world.hex(5)}_${this.world.hex(8)}`;
    this.lease(name, { holderIdentity, acquireTime: this.world.stamp(), leaseDurationSeconds: 35 });
  }

  private lease(name: string, spec: object): void {
    const ref = { namespace: DEFAULT_FLUX_NAMESPACE, name: `${name}-leader-election` };
    this.world.put('Lease', ref, { spec: { ...spec, renewTime: this.world.stamp() } });
  }
}
