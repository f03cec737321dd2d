// Tests the test infrastructure: a reused API server must hold no objects from the previous test file.
import { expect, it, onTestFinished } from 'vitest';
import { Baseline } from '../lab/baseline';
import { Cluster } from '../lab/cluster';

it('removes added objects even if they have finalizers, and reports failure if an existing object was changed', async () => {
  const cluster = await Cluster.start('2.4');
  onTestFinished(() => cluster.server.stop());
  const baseline = await Baseline.of(cluster.server.etcdUrl);
  const automation = cluster.build.automation();
  Object.assign(automation.metadata, { finalizers: ['example.com/keep'] });
  await cluster.create(automation);
  await cluster.grantTenant('apps', ['list']);

  expect(await baseline.restore()).toBe(true);
  await expect(cluster.get(automation)).rejects.toThrow('NotFound');
  expect(
    await cluster.server.request('GET', '/apis/rbac.authorization.k8s.io/v1/namespaces/apps/roles'),
  ).toMatchObject({ items: [] });

  await cluster.server.request('DELETE', '/api/v1/namespaces/other');
  expect(await baseline.restore()).toBe(false);
});
