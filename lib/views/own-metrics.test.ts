import { expect, it, onTestFinished, vi } from 'vitest';
import { demoViewer } from '@/tests/support/demo';
import { ownMetricsView } from './own-metrics';

it('reports a cluster as down while it cannot be judged', async () => {
  const viewer = await demoViewer();
  onTestFinished(() => viewer.runtime.stop());
  const isUp = async () =>
    /^tagtrail_cluster_up\S* (\d)/m.exec((await ownMetricsView(viewer)).text)![1];
  const monitor = viewer.runtime.clusters[0]!;
  expect(await isUp()).toBe('1');
  vi.spyOn(monitor.connection.api, 'now').mockImplementationOnce(() => {
    throw new Error('broken');
  });
  monitor.refresh();
  expect(await isUp()).toBe('0');
});
