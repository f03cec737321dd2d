import { expect, it, vi } from 'vitest';
import { MINUTE } from '@/lib/text/time';
import { NOW } from '@/tests/support/cases';
import type { Build } from '@/tests/support/manifests';
import { Watched } from '@/tests/support/watched';

const COMMIT = 'abc1234'.padEnd(40, '0');
const EOF = { reason: 'GitOperationFailed', message: 'unexpected EOF', ago: '0' };
const healthy = (b: Build) => [...b.flux(), b.automation()];
const pushed = (b: Build, age = '0') => ({ lastPushCommit: COMMIT, lastPushTime: b.ago(age) });

function runEachMinute(lab: Watched, runs: number) {
  for (let run = 0; run < runs; run += 1) {
    lab.pass('1m');
    lab.put(lab.build.automation());
  }
}

it('merges no-op runs into one entry, so the file does not grow', () => {
  const lab = new Watched('2.8', healthy);
  const { size } = lab.store;
  runEachMinute(lab, 300);
  expect(lab.entries()).toMatchObject([
    { type: 'run', count: 301, at: NOW, until: NOW + 300 * MINUTE },
  ]);
  expect(lab.store.size).toBe(size);
});

it('does not count a requested run that pushed as a no-op too', () => {
  const lab = new Watched('2.8', healthy);
  const { build: b } = lab;
  runEachMinute(lab, 1);
  lab.pass('10s');
  lab.put(b.automation('web', { requested: '0', progressing: '0' }));
  lab.put(b.automation('web', { requested: '0' }));
  lab.put(b.automation('web', { requested: '0', acknowledged: true, status: pushed(b) }));
  expect(lab.story()).toEqual(['run×2', 'push']);
  expect(lab.entries()[0]!.until).toBe(NOW + MINUTE);
});

it('counts a failure once though its condition comes before its run time', () => {
  const lab = new Watched('2.8', healthy);
  for (const message of ['unexpected EOF', 'connection reset by peer']) {
    lab.pass('1m');
    lab.put(lab.build.automation('web', { ran: '1m', failure: { ...EOF, message } }));
    lab.put(lab.build.automation('web', { failure: { ...EOF, message } }));
  }
  runEachMinute(lab, 1);
  expect(lab.story()).toEqual(['run', 'failure×2', 'recovery', 'run']);
  expect(lab.entries()[2]!.summary).toBe('Recovered after failing for 2m');
});

it('counts repeated failures from Events where the status does not show them', () => {
  const lab = new Watched('2.2', healthy);
  lab.pass('1m');
  lab.put(lab.build.automation('web', { ran: '1m', failure: EOF }));
  for (const count of [1, 2, 3]) {
    lab.put(lab.build.event(lab.build.automation(), 'Warning', EOF.message, '0', count));
    lab.pass('10s');
  }
  lab.relist();
  expect(lab.story()).toEqual(['run', 'failure×3']);
});

it('records a gap while Tagtrail was stopped, and does not merge runs across the gap', () => {
  const lab = new Watched('2.8', healthy);
  runEachMinute(lab, 2);
  lab.stop();
  runEachMinute(lab, 10);
  lab.start();
  runEachMinute(lab, 1);
  expect(lab.story()).toEqual(['run×3', 'gap', 'run×2']);
  expect(lab.entries()[1]).toMatchObject({ at: NOW + 2 * MINUTE, until: NOW + 12 * MINUTE });
});

it('shows one ongoing gap while the cluster is unreachable, however often Tagtrail restarts', () => {
  const lab = new Watched('2.8', healthy);
  lab.pass('1m');
  lab.disconnect();
  lab.pass('1m');
  lab.disconnect();
  expect(lab.entries().at(-1)).toMatchObject({ type: 'gap', at: NOW + MINUTE, until: null });
  lab.start();
  expect(lab.entries().filter(({ type }) => type === 'gap')).toMatchObject([
    { until: NOW + 2 * MINUTE },
  ]);
});

it('records no gap when a relist has missed no changes', () => {
  const lab = new Watched('2.8', healthy);
  lab.pass('10s');
  lab.relist();
  expect(lab.story()).toEqual(['run']);
});

it('fills a gap with the pushes and failures that Events still show, once', () => {
  const lab = new Watched('2.8', healthy);
  const { build: b } = lab;
  lab.stop();
  lab.pass('30m');
  lab.put(
    b.event(b.automation(), 'Warning', EOF.message, '25m', 3),
    b.event(
      b.automation(),
      'Normal',
      "(combined from similar events): pushed commit 'fed4321' to branch 'main'\nFirst",
      '20m',
    ),
    b.event(b.automation(), 'Normal', "pushed commit 'abc1234' to branch 'main'\nSecond", '10m'),
    b.automation('web', { status: pushed(b, '10m') }),
  );
  lab.start();
  lab.relist();
  lab.start();
  expect(lab.story()).toEqual(['run', 'gap', 'failure×3', 'push', 'push', 'run']);
  expect(lab.entries()[4]!.detail).toMatchObject({ commit: COMMIT, message: 'Second' });
});

it.each([
  `Committed and pushed change ${COMMIT} to main\nUpdate`,
  `commited and pushed commit '${COMMIT}' to branch 'main'\nUpdate`,
  "pushed commit 'abc1234' to branch 'main' and refspecs 'refs/heads/main:refs/for/main'\nUpdate",
])('reads the push Event %j', (message) => {
  const lab = new Watched('2.2', healthy);
  lab.put(lab.build.event(lab.build.automation(), 'Normal', message, '0'));
  expect(lab.entries().at(-1)).toMatchObject({
    summary: 'Pushed abc1234 to main',
    detail: { message: 'Update' },
  });
});

it('lists the changed spec fields, even for an edit made while Tagtrail was stopped', () => {
  const lab = new Watched('2.8', healthy);
  lab.stop();
  lab.pass('1m');
  lab.put(lab.build.automation('web', { ran: '1m', interval: '1h', edited: true }));
  lab.start();
  expect(lab.entries().at(-1)).toMatchObject({
    type: 'spec-change',
    summary: 'Changed interval',
    detail: { changes: ['interval: 1m → 1h'] },
  });
});

it('keeps a stall open through a controller restart, until a run ends', () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation('web', { ran: '1h' })]);
  lab.put(...lab.build.flux({ elected: '0' }));
  lab.pass('30s');
  expect(lab.findings).toEqual([]);
  expect(lab.entries().at(-1)).toMatchObject({ type: 'stall', until: null });
  lab.put(lab.build.automation());
  expect(lab.story()).toEqual(['run', 'stall', 'recovery', 'run']);
});

it('closes a stall when the automation is deleted while Tagtrail is stopped', () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation('web', { ran: '1h' })]);
  lab.stop();
  lab.pass('1m');
  lab.remove(lab.build.automation());
  lab.start();
  expect(lab.entries().find(({ type }) => type === 'stall')!.until).toBe(NOW + MINUTE);
  expect(lab.entries().at(-1)!.summary).toBe('Deleted');
});

it('shows a new tag only on the automations that select its policy', () => {
  const picky = { spec: { policySelector: { matchLabels: { team: 'other' } } } };
  const lab = new Watched('2.8', (b) => [...healthy(b), b.policy(), b.automation('picky', picky)]);
  lab.put(lab.build.policy('web', { tag: '2.0.0' }));
  expect(lab.entries().at(-1)!.summary).toBe('web selected 2.0.0 (was 1.1.0)');
  expect(lab.story('picky')).toEqual(['run']);
});

it('does not record a new tag when a policy selects the same tag again after a failure', () => {
  const lab = new Watched('2.4', (b) => [...healthy(b), b.policy()]);
  lab.put(
    lab.build.policy('web', {
      failure: { reason: 'DependencyNotReady', message: 'no tags in database' },
    }),
  );
  lab.put(lab.build.policy());
  expect(lab.story()).toEqual(['run']);
});

it('keeps evaluating while database writes fail, and saves the writes later', () => {
  const lab = new Watched('2.8', healthy);
  const full = vi.spyOn(lab.store, 'transaction').mockImplementation(() => {
    throw new Error('database or disk is full');
  });
  runEachMinute(lab, 2);
  lab.pass('5m');
  expect(lab.findings).toEqual(['critical automation-stalled/hung-run web']);
  expect(lab.evaluator.recorder.error).toBe('database or disk is full');
  full.mockRestore();
  lab.pass('5s');
  expect(lab.story()).toEqual(['run×3', 'stall']);
  expect(lab.evaluator.recorder.error).toBeNull();
});

it('prunes what ended before the cut-off, and keeps ongoing entries', async () => {
  const lab = new Watched('2.8', (b) => [...b.flux(), b.automation('web', { ran: '40d' })]);
  await lab.store.prune(NOW, 0);
  expect(lab.story()).toEqual(['stall']);
});

it.each([[[]], [['Event' as const]]])(
  'records a failure from a gap once, when %j is listed first and all again later',
  (first) => {
    const lab = new Watched('2.8', healthy);
    lab.disconnect();
    lab.pass('2m');
    const failing = lab.build.automation('web', { failure: EOF });
    lab.put(failing, lab.build.event(failing, 'Warning', EOF.message, '0'));
    lab.pass('20s');
    lab.relist(...first);
    lab.relist();
    runEachMinute(lab, 1);
    lab.relist();
    expect(lab.story()).toEqual(['run', 'gap', 'failure', 'recovery', 'run']);
  },
);

it('merges the runs of a kind that may be listed but not watched', () => {
  const lab = new Watched('2.8', healthy);
  for (let poll = 0; poll < 10; poll += 1) {
    lab.relist('ImageUpdateAutomation');
    lab.pass('10s');
    lab.put(lab.build.automation());
  }
  expect(lab.story()).toEqual(['run×10']);
});
