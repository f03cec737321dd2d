import { describe, expect, it } from 'vitest';
import type { AuditRecord } from '@/lib/store/audit-store';
import { NOW } from '@/tests/support/cases';
import type { FluxVersion } from '@/tests/support/manifests';
import { Watched } from '@/tests/support/watched';
import { checkActionProgress } from './follow';

const IDLE = { interval: '12h', ran: '1h' };
const FAILURE = { reason: 'GitOperationFailed', message: 'authentication required' };

/** Sets up a new reconcile request for an automation whose previous request was handled long ago. */
function requested(version: FluxVersion, before: object = IDLE) {
  const lab = new Watched(version, (b) => [
    ...b.flux(),
    b.automation('web', { ...before, requested: '2d', acknowledged: true }),
  ]);
  const following = {
    token: lab.build.ago('0'),
    earlierToken: lab.build.ago('2d'),
    generation: 1,
    earlierResult: null,
    earlierRunAt: lab.current.snapshot.objects.ImageUpdateAutomation.get('apps/web')!.lastRunAt,
  };
  const record = {
    kind: 'ImageUpdateAutomation',
    namespace: 'apps',
    name: 'web',
    at: NOW,
  } as AuditRecord;
  const write = (options: object) =>
    lab.put(lab.build.automation('web', { ...before, requested: '0', ...options }));
  return { lab, write, progress: () => checkActionProgress(lab.current, record, following) };
}

it('goes from requested to handled to succeeded, and reports the pushed commit', () => {
  const { write, progress } = requested('2.8');
  expect(progress()).toBeNull();
  write({ progressing: '0' });
  expect(progress()).toMatchObject({ outcome: 'handled' });
  write({ acknowledged: true, status: { lastPushCommit: 'abcdef0123' } });
  expect(progress()).toEqual({
    outcome: 'succeeded',
    detail: 'Pushed commit abcdef0.',
    following: null,
  });
});

it('reports the failure that the run ended in', () => {
  const { write, progress } = requested('2.8');
  write({ acknowledged: true, failure: FAILURE });
  expect(progress()).toMatchObject({ outcome: 'failed', detail: FAILURE.message });
});

it('uses the result of a later request that replaced the original request', () => {
  const { lab, write, progress } = requested('2.8');
  lab.pass('5s');
  write({ acknowledged: true, ran: '0' });
  expect(progress()).toMatchObject({ outcome: 'succeeded' });
});

it('reports no-answer after a minute, and keeps waiting for an hour', () => {
  const { lab, write, progress } = requested('2.8');
  write({});
  lab.pass('65s');
  expect(progress()).toMatchObject({ outcome: 'no-answer', following: expect.anything() });
  lab.pass('1h');
  expect(progress()).toMatchObject({ outcome: 'no-answer', following: null });
});

it('reports no-answer sooner for a stalled automation, and gives the reason', () => {
  const { lab, progress } = requested('2.8', { ran: '11h' });
  lab.pass('20s');
  expect(progress()!.detail).toMatch(
    /^Flux reported no result within 15s. This automation is stalled/,
  );
});

it('does not report no-answer while Tagtrail cannot read the cluster', () => {
  const { lab, progress } = requested('2.8');
  lab.disconnect();
  lab.pass('10m');
  expect(progress()).toBeNull();
});

describe('up to Flux 2.2', () => {
  it('does not mistake the acknowledgement for the result', () => {
    const { write, progress } = requested('2.2');
    write({ acknowledged: true });
    expect(progress()).toMatchObject({ outcome: 'handled' });
    write({ acknowledged: true, ran: '0' });
    expect(progress()).toMatchObject({
      outcome: 'succeeded',
      detail: 'The automation ran and found nothing to change.',
    });
  });

  it("accepts a new run as the result when the controller's clock is behind", () => {
    const { write, progress } = requested('2.2');
    write({ acknowledged: true, ran: '3s' });
    expect(progress()).toMatchObject({ outcome: 'succeeded' });
  });

  it('does not mistake a run from just before the request for the result', () => {
    const { write, progress } = requested('2.2', { ...IDLE, ran: '3s' });
    write({ acknowledged: true });
    expect(progress()).toMatchObject({ outcome: 'handled' });
  });

  it('waits for a new Event before reporting that an existing failure happened again', () => {
    const { lab, write, progress } = requested('2.2', { ...IDLE, failure: FAILURE });
    write({ acknowledged: true });
    expect(progress()).toMatchObject({ outcome: 'handled' });
    lab.put(lab.build.event(lab.build.automation(), 'Warning', FAILURE.message, '0'));
    expect(progress()).toMatchObject({ outcome: 'failed' });
  });
});
