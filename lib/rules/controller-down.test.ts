import { expect, it } from 'vitest';
import { controllerDownCases } from '@/tests/cases/controller-down';
import { NOW, reportOn, runInMemory } from '@/tests/support/cases';
import { builderFor } from '@/tests/support/manifests';
import { Watched } from '@/tests/support/watched';

const MISSING = ['critical controller-down/missing image-automation-controller'];

runInMemory(controllerDownCases);

it('reports a deleted Deployment at once, though its Lease has not expired', () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation()]);
  lab.remove(lab.build.controller('image-automation-controller')[0]);
  expect(lab.findings).toEqual(MISSING);
});

it('stops calling a controller missing once it is seen to work', () => {
  const lab = new Watched('2.8', (b) => [b.git(), b.automation()]);
  expect(lab.findings).toEqual(MISSING);
  lab.pass('1m');
  lab.put(lab.build.automation());
  expect(lab.findings).toEqual([]);
  expect(lab.current.blindSpots).toMatchObject([{ source: 'Deployment' }]);
});

it('waits 90 seconds for a restart when the Deployment still says Available with no pod', () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation()]);
  const [deployment] = lab.build.controller('image-automation-controller');
  lab.put({ ...deployment, status: { ...deployment.status, availableReplicas: 0 } });
  lab.pass('90s');
  expect(lab.findings).toEqual([]);
  lab.pass('5s');
  expect(lab.findings).toEqual([
    'critical controller-down/unavailable image-automation-controller',
  ]);
});

it('reports no missing controller for a dump that has no Flux Deployment', () => {
  const { findings, blindSpots } = reportOn([
    builderFor('2.8', () => NOW).automation('web', { interval: '1h' }),
  ]);
  expect(findings).toEqual([]);
  expect(blindSpots.map(({ source }) => source)).toContain('Deployment');
});

it('still reports a missing controller when its pod finishes one last run while shutting down', () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation()]);
  for (const manifest of lab.build.controller('image-automation-controller')) lab.remove(manifest);
  lab.pass('12s');
  lab.put(lab.build.automation());
  expect(lab.findings).toEqual(MISSING);
});

it('reports a controller with no visible Deployment as missing again once it stops doing work', () => {
  const lab = new Watched('2.8', (b) => [b.git(), b.automation('web', { interval: '1h' })]);
  lab.pass('1m');
  lab.put(lab.build.automation('web', { interval: '1h' }));
  lab.pass('59m');
  expect(lab.findings).toEqual([]);
  lab.pass('20m');
  expect(lab.findings).toContain(MISSING[0]);
});
