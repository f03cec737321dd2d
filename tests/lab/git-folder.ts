// Simulates a folder in Git. The real flux CLI builds it, and the result is applied and pruned as
// kustomize-controller would.
import { execFileSync } from 'node:child_process';
import { formatYaml, parseYaml } from '@/lib/text/yaml';
import { followEdits } from '../support/follow-edits';
import { idOfManifest, type Manifest } from '../support/manifests';
import { scratch } from '../support/scratch';
import type { Cluster } from './cluster';

const KUSTOMIZATION = formatYaml({
  apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
  kind: 'Kustomization',
  metadata: { name: 'apps', namespace: 'apps' },
  spec: { interval: '10m', prune: true, sourceRef: { kind: 'GitRepository', name: 'config' } },
});

export class GitFolder {
  /** The ids of the objects that a commit has removed from the cluster. */
  readonly pruned: string[] = [];
  private manifests: Manifest[] = [];

  private constructor(
    private readonly cluster: Cluster,
    private readonly hasKustomization: boolean,
  ) {}

  static async create(cluster: Cluster, manifests: Manifest[], hasKustomization: boolean) {
    const folder = new GitFolder(cluster, hasKustomization);
    await folder.commit(manifests);
    return folder;
  }

  /** Follows each set of instructions in turn, and commits the result. */
  follow(...instructions: string[][]) {
    return this.commit(instructions.reduce(followEdits, this.manifests));
  }

  private build(manifests: Manifest[]) {
    const documents = manifests.map((each) =>
      formatYaml({
        ...each,
        metadata: { ...each.metadata, generation: undefined },
        status: undefined,
      }),
    );
    const root = scratch({
      'sync.yaml': KUSTOMIZATION,
      'apps/all.yaml': documents.join('---\n'),
      ...(this.hasKustomization && { 'apps/kustomization.yaml': 'resources: [all.yaml]\n' }),
    });
    const flags = [
      '-n',
      'apps',
      '--path',
      'apps',
      '--kustomization-file',
      'sync.yaml',
      '--dry-run',
    ];
    const env = { ...process.env, KUBECONFIG: this.cluster.server.kubeconfig() };
    return parseYaml(
      execFileSync('flux', ['build', 'kustomization', 'apps', ...flags], {
        cwd: root,
        env,
        encoding: 'utf8',
      }),
    ).filter(Boolean) as Manifest[];
  }

  private async commit(manifests: Manifest[]) {
    const built = new Map(this.build(manifests).map((each) => [idOfManifest(each), each]));
    const before = new Map(this.manifests.map((each) => [idOfManifest(each), each]));
    for (const manifest of manifests) {
      const id = idOfManifest(manifest);
      if (JSON.stringify(manifest) === JSON.stringify(before.get(id))) continue;
      await this.cluster.applyFromGit({ ...built.get(id)!, status: manifest.status });
    }
    for (const [id, manifest] of before) {
      if (built.has(id)) continue;
      this.pruned.push(id);
      await this.cluster.delete(manifest);
    }
    this.manifests = manifests;
  }
}
