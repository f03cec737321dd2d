import { groupBy } from '@/lib/model/group-by';
import { randomUUID } from 'node:crypto';
import { KINDS, type Kind } from '@/lib/model/kinds';
import type { Cluster } from '@/tests/lab/cluster';
import { until } from '@/tests/lab/processes';
import type { Manifest } from '@/tests/support/manifests';

// Writes a fleet's objects directly into the test cluster's etcd. Creating 20,000 apps through the API server
// would take 15 minutes.

/** etcd's default limit on the number of operations in one transaction. */
const BATCH = 128;

function keyIn({ apiVersion, kind, metadata }: Manifest) {
  if (kind === 'Namespace') return `/registry/namespaces/${metadata.name}`;
  const group = kind === 'Deployment' ? '' : `${apiVersion.split('/')[0]}/`;
  return `/registry/${group}${KINDS[kind as Kind].plural}/${metadata.namespace}/${metadata.name}`;
}

/**
 * Creates the first object of each kind through the API server, and copies its `managedFields` to the other
 * objects. That field makes up most of a real object's size.
 */
export async function seed(cluster: Cluster, manifests: Manifest[]) {
  const { server } = cluster;
  const put = async (objects: object[]) => {
    for (let start = 0; start < objects.length; start += BATCH) {
      const base64 = (text: string) => Buffer.from(text).toString('base64');
      const success = objects.slice(start, start + BATCH).map((object) => ({
        requestPut: {
          key: base64(keyIn(object as Manifest)),
          value: base64(JSON.stringify(object)),
        },
      }));
      const response = await fetch(`${server.etcdUrl}/v3/kv/txn`, {
        method: 'POST',
        body: JSON.stringify({ success }),
      });
      const answer = await response.text();
      if (!response.ok) throw new Error(`etcd: ${answer}`);
    }
  };
  const born = () => ({
    uid: randomUUID(),
    creationTimestamp: cluster.build.ago('0'),
    generation: 1,
  });
  const namespaces = [...new Set(manifests.map(({ metadata }) => metadata.namespace))];
  await put(
    namespaces.map((name) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, ...born() },
      status: { phase: 'Active' },
    })),
  );

  for (const [first, ...rest] of groupBy(manifests, ({ kind }) => kind).values()) {
    await until('the namespace', () => cluster.create(first!).then(() => true));
    const { managedFields } = (await cluster.get(first!)).metadata;
    await put(
      rest.map((each) => ({ ...each, metadata: { ...each.metadata, ...born(), managedFields } })),
    );
  }
}
