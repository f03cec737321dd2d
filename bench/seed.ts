// Writes a fleet's objects directly into the test cluster's etcd. Creating 20,000 apps through the API server
// would take 15 minutes.
import { randomUUID } from 'node:crypto';
import { chunk, clamp, mergeWith } from 'es-toolkit';
import { groupBy } from '@/lib/model/group-by';
import { KINDS, type Kind } from '@/lib/model/kinds';
import type { Cluster } from '@/tests/lab/cluster';
import { until } from '@/tests/lab/processes';
import { idOfManifest, type Manifest } from '@/tests/support/manifests';

/** etcd's default limit on the number of operations in one transaction. */
const MOST_OPERATIONS = 128;
/** By default, etcd refuses a request of more than 1.5 MiB. */
const MOST_BYTES = 1_000_000;

function keyIn({ apiVersion, kind, metadata }: Manifest) {
  if (kind === 'Namespace') return `/registry/namespaces/${metadata.name}`;
  const group = apiVersion.includes('.') ? `${apiVersion.split('/')[0]}/` : '';
  return `/registry/${group}${KINDS[kind as Kind].plural}/${metadata.namespace}/${metadata.name}`;
}

export class Seeder {
  private readonly stored = new Map<string, Manifest>();

  constructor(private readonly cluster: Cluster) {}

  async createNamespaces(names: string[]) {
    await this.put(
      names.map((name) => ({
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name, ...this.newMetadata() },
        status: { phase: 'Active' },
      })),
    );
  }

  /**
   * Creates the first object of each kind through the API server, and copies its `managedFields` to the other
   * objects. That field makes up most of a real object's size.
   */
  async create(manifests: Manifest[]) {
    const { cluster } = this;
    for (const group of groupBy(manifests, ({ kind }) => kind).values()) {
      const first = group[0]!;
      await until('the namespace', () => cluster.create(first).then(() => true));
      const { managedFields } = (await cluster.get(first)).metadata;
      const objects = group.map((each) => ({
        ...each,
        metadata: { ...each.metadata, ...this.newMetadata(), managedFields },
      }));
      for (const each of objects) this.stored.set(idOfManifest(each), each);
      await this.put(objects);
    }
  }

  /** Changes an object as a merge patch would, with a fraction of the API server's CPU time. */
  async update(manifest: Manifest) {
    const { spec, status } = manifest;
    const id = idOfManifest(manifest);
    const object = mergeWith(
      structuredClone(this.stored.get(id)!),
      { spec, status, metadata: { generation: status?.observedGeneration } },
      (_, given) => (Array.isArray(given) ? given : undefined),
    ) as Manifest;
    this.stored.set(id, object);
    // On a busy machine etcd can time out, which must not end a fleet that is being kept.
    await until('etcd', () => this.put([this.stored.get(id)!]).then(() => true));
  }

  private newMetadata() {
    return { uid: randomUUID(), creationTimestamp: this.cluster.build.ago('0'), generation: 1 };
  }

  private async put(objects: object[]) {
    const base64 = (text: string) => Buffer.from(text).toString('base64');
    const puts = objects.map((object) => ({
      requestPut: { key: base64(keyIn(object as Manifest)), value: base64(JSON.stringify(object)) },
    }));
    const largest = Math.max(...puts.map(({ requestPut }) => requestPut.value.length));
    for (const success of chunk(
      puts,
      clamp(Math.floor(MOST_BYTES / largest), 1, MOST_OPERATIONS),
    )) {
      const response = await fetch(`${this.cluster.server.etcdUrl}/v3/kv/txn`, {
        method: 'POST',
        body: JSON.stringify({ success }),
      });
      const answer = await response.text();
      if (!response.ok) throw new Error(`etcd: ${answer}`);
    }
  }
}
