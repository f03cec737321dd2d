// A live copy of the cluster's objects. The drill reads its evidence here, and never from Tagtrail.
import { KubeConfig, makeInformer, type ObjectCache } from '@kubernetes/client-node';
import { KINDS } from '@/lib/model/kinds';
import type { ApiServer } from '@/tests/lab/api-server';

export const FLUX_KINDS = [
  'ImageUpdateAutomation',
  'ImagePolicy',
  'ImageRepository',
  'Kustomization',
  'HelmRelease',
  'OCIRepository',
  'GitRepository',
] as const;
export const WATCHED_KINDS = [...FLUX_KINDS, 'Deployment', 'Pod'] as const;

export type Kind = keyof typeof KINDS;
export type Ref = { kind: Kind; namespace: string; name: string };
export type Condition = { type: string; status: string; reason?: string; message?: string };
export type Container = { name: string; image: string; envFrom?: { secretRef?: Named }[] };
type Named = { name: string };

/** The fields that the drill reads, from any of the watched kinds. */
export type KubeObject = {
  apiVersion: string;
  kind: Kind;
  metadata: {
    name: string;
    namespace: string;
    uid?: string;
    labels?: Record<string, string>;
    generation?: number;
    creationTimestamp?: Date;
    deletionTimestamp?: Date;
  };
  spec: {
    suspend?: boolean;
    nodeName?: string;
    nodeSelector?: object;
    containers?: Container[];
    template?: { spec: { containers: Container[] } };
  };
  status?: {
    observedGeneration?: number;
    conditions?: Condition[];
    artifact?: { revision: string };
    lastAppliedRevision?: string;
    lastAttemptedRevision?: string;
    lastScanResult?: { scanTime: string; tagCount: number; latestTags?: string[] };
    latestRef?: { tag: string };
    observedPolicies?: Record<string, { tag: string }>;
    lastPushCommit?: string;
  };
};

export function collectionPath(kind: Kind, namespace?: string): string {
  const { group, versions, plural } = KINDS[kind];
  const api = group ? `/apis/${group}/${versions[0]}` : '/api/v1';
  return `${api}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}

export function objectPath({ kind, namespace, name }: Ref): string {
  return `${collectionPath(kind, namespace)}/${name}`;
}

export function conditionOf(object: KubeObject | undefined, type: string): Condition | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}

/** Whether the object is Ready, and its controller has seen its current spec. */
export function isReady(object: KubeObject | undefined): boolean {
  return (
    conditionOf(object, 'Ready')?.status === 'True' &&
    object?.status?.observedGeneration === object?.metadata.generation
  );
}

export class Objects {
  private readonly caches = new Map<Kind, ObjectCache<KubeObject>>();

  static async watch(server: ApiServer): Promise<Objects> {
    const objects = new Objects();
    const config = new KubeConfig();
    config.loadFromFile(server.kubeconfig());
    for (const kind of WATCHED_KINDS) {
      const path = collectionPath(kind);
      const informer = makeInformer<KubeObject>(config, path, () => server.request('GET', path));
      informer.on('error', () => setTimeout(() => void informer.start(), 500));
      await informer.start();
      objects.caches.set(kind, informer);
    }
    return objects;
  }

  get({ kind, namespace, name }: Ref): KubeObject | undefined {
    return this.caches.get(kind)?.get(name, namespace);
  }

  list(kind: Kind, namespace?: string): readonly KubeObject[] {
    return this.caches.get(kind)?.list(namespace) ?? [];
  }
}
