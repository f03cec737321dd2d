import { expect, it } from 'vitest';
import { automationFailingCases } from '@/tests/cases/automation-failing';
import { runInMemory } from '@/tests/support/cases';
import { Watched } from '@/tests/support/watched';

runInMemory(automationFailingCases);

const pathMissing = (attempt: number) => ({
  failure: {
    reason: 'UpdateFailed',
    message: `walking path for files: lstat /tmp/x${attempt}/apps: no such file or directory`,
    ago: '0',
  },
});

it('is info for 30 seconds from the first failure, though each retry changes the message', () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation()]);
  for (const attempt of [1, 2, 3, 4, 5]) {
    lab.pass(attempt === 1 ? '1m' : '7s');
    lab.put(lab.build.automation('web', pathMissing(attempt)));
  }
  expect([...lab.everShown]).toEqual(['info automation-failing/path-missing web']);
  lab.pass('5s');
  expect(lab.findings).toEqual(['critical automation-failing/path-missing web']);
});

/** Starts a failure on a cluster where nothing else changes, and lets one watch end after `watchEndsAfter`. */
function failOnQuietCluster(watchEndsAfter: string) {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation()]);
  lab.pass('1m');
  lab.put(lab.build.automation('web', pathMissing(1)));
  lab.confirmsWatches = false;
  lab.pass(watchEndsAfter);
  lab.endWatches();
  return lab;
}

it('becomes critical on time on a quiet cluster, before the next watch ends', () => {
  const lab = failOnQuietCluster('19s');
  lab.pass('10s');
  expect([...lab.everShown]).toEqual(['info automation-failing/path-missing web']);
  lab.pass('2s');
  expect(lab.findings).toEqual(['critical automation-failing/path-missing web']);
});

it.each([
  ['is overdue', '5s', () => undefined],
  ['has failed', '19s', (lab: Watched) => lab.disconnect()],
])('stays info if the watch %s, because Flux may have recovered', (_, watchEndsAfter, lose) => {
  const lab = failOnQuietCluster(watchEndsAfter);
  lose(lab);
  lab.pass('2m');
  expect([...lab.everShown]).toEqual(['info automation-failing/path-missing web']);
});

it('is critical at once for a failure that began before Tagtrail started', () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation('web', pathMissing(1))]);
  expect(lab.findings).toEqual(['critical automation-failing/path-missing web']);
});

it('is critical at once for a failure that Flux will not retry', () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation()]);
  lab.put(
    lab.build.automation('web', {
      failure: { reason: 'InvalidPolicySelector', message: 'bad', ago: '0', stalled: true },
    }),
  );
  expect(lab.findings).toEqual(['critical automation-failing/invalid-spec web']);
});

it('remembers when a failure began after Tagtrail restarts', () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation()]);
  lab.pass('1m');
  lab.put(lab.build.automation('web', pathMissing(1)));
  const { since } = lab.current.findings[0]!;
  lab.stop();
  lab.pass('10m');
  lab.put(lab.build.automation('web', pathMissing(2)));
  lab.start();
  expect(lab.current.findings.filter(({ code }) => code === 'automation-failing')).toMatchObject([
    { since, severity: 'critical' },
  ]);
});
