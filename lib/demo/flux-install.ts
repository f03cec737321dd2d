// The simulated cluster's Flux installation, and the teams that use it.
import { DEFAULT_FLUX_NAMESPACE, type Kind } from '@/lib/flux/kinds';
import type { Ref } from '@/lib/flux/model';
import type { Fields } from '@/lib/flux/parse/fields';
import { SECOND } from '@/lib/text/time';
import { AutomationController } from './automation-controller';
import { ControllerPods, type Life } from './controller-pods';
import { ReflectorController } from './reflector-controller';
import { Reconcile, succeeded } from './status-writer';
import { HELM_LIFETIME } from './vital-signs';
import { Webhooks } from './webhooks';
import type { World } from './world';

export const GIT_URL = 'ssh://git@git.example.com/platform/fleet.git';
const SOURCE = { namespace: DEFAULT_FLUX_NAMESPACE, name: 'fleet' };

export type Team = { name: string; interval: string; apps: string[]; scanInterval?: string };

export function automationOf(team: string): Ref {
  return { namespace: team, name: 'images' };
}

function appliedBy(team: string): Fields {
  const prefix = 'kustomize.toolkit.fluxcd.io';
  return { labels: { [`${prefix}/name`]: team, [`${prefix}/namespace`]: DEFAULT_FLUX_NAMESPACE } };
}

export class FluxInstall {
  readonly automations: AutomationController;
  readonly reflector: ReflectorController;
  readonly pods: ControllerPods;
  readonly webhooks: Webhooks;
  private head: string;

  constructor(private readonly world: World) {
    this.head = world.hex(40);
    this.reflector = new ReflectorController(world, (namespace) =>
      this.automations.wake(namespace),
    );
    this.automations = new AutomationController(world, (commit) => {
      this.head = commit;
      world.after(SECOND, () => {
        this.webhooks.announce('GitRepository', SOURCE);
        this.reconcile('GitRepository', SOURCE);
      });
    });
    this.pods = new ControllerPods(world, (life) => this.onLead(life));
    this.pods.deploy();
    this.webhooks = new Webhooks(world);
    world.put('GitRepository', SOURCE, {
      spec: { url: GIT_URL, ref: { branch: 'main' }, interval: '1m', timeout: '60s' },
    });
    this.reconcile('GitRepository', SOURCE);
  }

  addTeam({ name: team, interval, apps, scanInterval = '2m' }: Team): void {
    const { world } = this;
    const owner = { namespace: DEFAULT_FLUX_NAMESPACE, name: team };
    world.put('Kustomization', owner, {
      spec: {
        interval: '10m',
        path: `./apps/${team}`,
        sourceRef: { kind: 'GitRepository', name: SOURCE.name },
      },
    });
    this.reconcile('Kustomization', owner);
    for (const app of apps) this.addApp(team, app, scanInterval);
    world.put('ImageUpdateAutomation', automationOf(team), {
      metadata: appliedBy(team),
      spec: {
        interval,
        sourceRef: { kind: 'GitRepository', ...SOURCE },
        git: { commit: { author: { name: 'flux', email: 'flux@example.com' } } },
        update: { strategy: 'Setters', path: `./apps/${team}` },
      },
    });
    world.after((5 + world.random() * 50) * SECOND, () => this.automations.add(automationOf(team)));
  }

  addLoopingRelease(name: string): void {
    const { world } = this;
    const lastTransitionTime = world.stamp();
    const outcome = {
      status: 'False',
      reason: 'UpgradeFailed',
      message: `Helm upgrade failed for release monitoring/${name}: context deadline exceeded`,
    };
    const failures = 180 + Math.floor(world.random() * 90);
    world.put(
      'HelmRelease',
      { namespace: 'monitoring', name },
      {
        spec: { interval: '5m', upgrade: { remediation: { retries: -1 } } },
        status: {
          observedGeneration: 1,
          upgradeFailures: failures,
          history: [
            { version: 12 + 2 * failures, status: 'failed', lastDeployed: lastTransitionTime },
          ],
          conditions: ['Ready', 'Released'].map((type) => ({
            type,
            ...outcome,
            lastTransitionTime,
          })),
        },
      },
    );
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
        : succeeded(
            kind === 'Receiver' ? 'Receiver initialized' : `Applied revision: ${artifact.revision}`,
          ),
    );
  }

  private addApp(team: string, app: string, interval: string): void {
    const { world } = this;
    const image = app.includes('/') ? app : `registry.example.com/${team}/${app}`;
    const ref = { namespace: team, name: app.split('/').at(-1) ?? app };
    const [major, minor] = [1 + Math.floor(world.random() * 4), Math.floor(world.random() * 20)];
    world.put('ImageRepository', ref, { metadata: appliedBy(team), spec: { image, interval } });
    world.put('ImagePolicy', ref, {
      metadata: appliedBy(team),
      spec: { imageRepositoryRef: { name: ref.name }, policy: { semver: { range: '>=1.0.0' } } },
    });
    const tags = [0, 1, 2].map((patch) => `${major}.${minor}.${patch}`);
    this.reflector.add({ ...ref, image, tags, admits: /^[\d.]+$/, scanError: null });
  }

  private onLead(life: Life): void {
    if (life.controller === 'image-automation-controller') this.automations.restart();
    if (life.controller === 'helm-controller')
      this.world.after(HELM_LIFETIME, () => this.pods.killForMemory(life));
  }
}
