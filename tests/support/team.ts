// Simulates one team's namespace: its apps, automation, GitRepository and Kustomizations.
import { createHash } from 'node:crypto';
import { artifactOf, buildCondition, ownerLabels, revisionOf } from '@/lib/demo/flux-builders';
import { formatYaml } from '@/lib/text/yaml';
import { workload } from './chain';
import type { Files } from './files';
import type { Build, Manifest } from './manifests';
import { unrelatedObjects } from './unrelated';

export type TeamShape = {
  apps: number;
  policiesPerImage: number;
  kustomizations: number;
  /** How many of the apps, counted from the last one, are deployed by a HelmRelease. */
  helmReleases?: number;
  /** Tags have 56 characters, with a build time and a whole commit id, instead of a version. */
  hasLongTags?: boolean;
  /** How many Deployments, each with an Event, have nothing to do with image automation. */
  unrelated?: number;
};

export const SMALL_TEAM: TeamShape = { apps: 5, policiesPerImage: 1, kustomizations: 1 };

const TEMPLATE = formatYaml(workload({ name: 'NAME', image: 'IMAGE', labels: {}, status: false }));

const HELM_TEMPLATE = formatYaml({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name: 'NAME' },
  spec: { interval: '10m', values: { image: { repository: 'REPOSITORY', tag: 'TAG' } } },
});

const FIRST_BUILD_SECONDS = 1_750_000_000;

const sha1 = (text: string) => createHash('sha1').update(text).digest('hex');

export class Team {
  readonly namespace: string;
  /**
   * The digest of the GitRepository's artifact. By default it is derived from the commit, as in `markersOf`.
   */
  digest: string | undefined;
  /**
   * For each app, `selected` counts its new tags so far, and `written` counts how many of those are committed
   * to Git.
   */
  private readonly selected: number[];
  private written: number[];
  private readonly selectedAt = new Map<number, string>();
  private pushedAt: string;
  private pushes = 0;

  constructor(
    private readonly build: Build,
    index: number,
    readonly shape = SMALL_TEAM,
  ) {
    this.namespace = `team-${String(index).padStart(4, '0')}`;
    this.selected = Array<number>(shape.apps).fill(0);
    this.written = [...this.selected];
    this.pushedAt = build.ago('1h');
  }

  get manifests() {
    const apps = this.selected.flatMap((_, app) => [
      ...(app % this.shape.policiesPerImage === 0 ? [this.repository(app)] : []),
      this.policy(app),
      ...this.deployed(app),
    ]);
    return [this.git(), ...apps, this.automation(), ...this.kustomizations()];
  }

  get unrelated() {
    return unrelatedObjects(this.build, this.namespace, this.shape.unrelated ?? 0);
  }

  get commit() {
    return sha1(`${this.namespace} ${this.pushes}`);
  }

  /** The current files in the team's Git repository. */
  get files(): Files {
    const files = this.written.map((release, app) => {
      const marker = (field = '') => `# {"$imagepolicy": "${this.namespace}:app-${app}${field}"}`;
      const [image, tag] = [this.imageOf(app), this.tagOf(app, release)];
      const text = this.usesHelm(app)
        ? HELM_TEMPLATE.replace('REPOSITORY', image).replace('TAG', `${tag} ${marker(':tag')}`)
        : TEMPLATE.replace('IMAGE', `${image}:${tag} ${marker()}`);
      return [`${this.folderOf(app)}/app-${app}.yaml`, text.replaceAll('NAME', `app-${app}`)];
    });
    return Object.fromEntries(files);
  }

  /** Gives an app a new tag, and returns the objects that change, in the order that they would. */
  release(app: number) {
    return [...this.select(app), ...this.deliver(this.push())];
  }

  /** The image and tag that an app's policy has selected. */
  selectionOf(app: number) {
    return this.refOf(app, this.selected[app]!);
  }

  select(app: number) {
    this.selected[app]! += 1;
    this.selectedAt.set(app, this.build.ago('0'));
    return [this.repository(app), this.policy(app)];
  }

  /** Commits every selected tag, and returns the apps whose tag changed. */
  push() {
    const apps = [...this.selected.keys()].filter(
      (app) => this.selected[app] !== this.written[app],
    );
    if (apps.length === 0) return apps;
    this.written = [...this.selected];
    this.pushedAt = this.build.ago('0');
    this.pushes += 1;
    return apps;
  }

  /**
   * Returns the objects that change when these apps are deployed. With `isPatch`, the automation's status
   * lists only these apps' policies, and is meant to be merged into the existing status.
   */
  deliver(apps: number[], isPatch = false) {
    return [
      this.automation(isPatch ? apps : undefined),
      this.git(),
      ...apps.flatMap((app) => this.deployed(app)),
      ...this.kustomizations(),
    ];
  }

  repository(app: number): Manifest {
    const { policiesPerImage } = this.shape;
    const first = app - (app % policiesPerImage);
    const users = this.selected.slice(first, first + policiesPerImage);
    const tags = users.flatMap((release, index) =>
      Array.from({ length: 10 }, (_, age) => this.tagOf(first + index, release - age)),
    );
    const tagCount = users.reduce((sum, release) => sum + release + 40, 0);
    return this.build.repository(`app-${first}`, {
      namespace: this.namespace,
      spec: { image: this.imageOf(app) },
      status: {
        canonicalImageName: this.imageOf(app),
        lastScanResult: {
          scanTime: this.build.ago('0'),
          tagCount,
          latestTags: tags.sort().reverse().slice(0, 10),
        },
      },
    });
  }

  automation(apps = [...this.written.keys()]): Manifest {
    const written = apps.map((app) => [`app-${app}`, this.refOf(app, this.written[app]!)]);
    return this.build.automation('images', {
      namespace: this.namespace,
      spec: { update: { strategy: 'Setters', path: `./${this.namespace}` } },
      status: {
        lastPushCommit: this.commit,
        lastPushTime: this.pushedAt,
        observedPolicies: Object.fromEntries(written),
        observedSourceRevision: revisionOf(this.commit),
      },
    });
  }

  git() {
    const { namespace, commit, digest } = this;
    const artifact = {
      ...artifactOf({ namespace, name: 'config' }, commit, this.pushedAt),
      ...(digest && { digest }),
    };
    const spec = { url: `ssh://git@git.example.com/${namespace}.git` };
    return this.build.git('config', { namespace, spec, status: { artifact } });
  }

  private policy(app: number) {
    const prefix = this.prefixOf(app);
    const [latestRef, selectedAt] = [this.selectionOf(app), this.selectedAt.get(app)];
    // The Ready condition's message names the tag, so its time changes with each new tag.
    const message = `Latest image tag for ${latestRef.name} resolved to ${latestRef.tag}`;
    const ready = selectedAt && buildCondition('Ready', 'True', 'Succeeded', message, selectedAt);
    return this.build.policy(`app-${app}`, {
      namespace: this.namespace,
      spec: {
        imageRepositoryRef: { name: `app-${app - (app % this.shape.policiesPerImage)}` },
        ...(prefix && {
          filterTags: { pattern: `^${prefix}(?P<version>.+)$`, extract: '$version' },
        }),
        ...(this.shape.hasLongTags && {
          filterTags: { pattern: `^${prefix}main-(?P<time>\\d+)-[a-f0-9]+$`, extract: '$time' },
          policy: { numerical: { order: 'asc' } },
        }),
      },
      status: { latestRef, ...(ready && { conditions: [ready] }) },
    });
  }

  /** The app's Deployment, after its HelmRelease if it has one. */
  private deployed(app: number) {
    const { namespace } = this;
    const [name, release] = [`app-${app}`, this.written[app]!];
    const [repository, tag] = [this.imageOf(app), this.tagOf(app, release)];
    const labels = ownerLabels({ namespace, name: this.applierOf(app) });
    const status = { observedGeneration: 1 + release };
    const options = { name, namespace, status, image: `${repository}:${tag}` };
    if (!this.usesHelm(app)) return [workload({ ...options, labels })];
    const spec = { values: { image: { repository, tag } } };
    return [
      this.build.helmRelease(name, { namespace, labels, spec, status }),
      workload({ ...options, labels: ownerLabels({ namespace, name }, 'helm') }),
    ];
  }

  private usesHelm(app: number) {
    return app >= this.shape.apps - (this.shape.helmReleases ?? 0);
  }

  private kustomizations() {
    return Array.from({ length: this.shape.kustomizations }, (_, app) =>
      this.build.kustomization(this.applierOf(app), {
        namespace: this.namespace,
        spec: { path: `./${this.folderOf(app)}` },
        status: { lastAppliedRevision: revisionOf(this.commit) },
      }),
    );
  }

  private applierOf(app: number) {
    return this.shape.kustomizations > 1 ? `apps-${app % this.shape.kustomizations}` : 'apps';
  }

  private folderOf(app: number) {
    return this.shape.kustomizations > 1
      ? `${this.namespace}/${this.applierOf(app)}`
      : this.namespace;
  }

  private imageOf(app: number) {
    return `registry.example.com/${this.namespace}/app-${app - (app % this.shape.policiesPerImage)}`;
  }

  /** Policies that share an image each follow tags with a prefix of their own, as environments do. */
  private prefixOf(app: number) {
    return this.shape.policiesPerImage > 1 ? `env${app % this.shape.policiesPerImage}-` : '';
  }

  private tagOf(app: number, release: number) {
    if (!this.shape.hasLongTags) return `${this.prefixOf(app)}1.${20 + release}.0`;
    const commit = sha1(`${this.imageOf(app)} ${release}`);
    return `${this.prefixOf(app)}main-${FIRST_BUILD_SECONDS + 3600 * release}-${commit}`;
  }

  private refOf(app: number, release: number) {
    return { name: this.imageOf(app), tag: this.tagOf(app, release) };
  }
}
