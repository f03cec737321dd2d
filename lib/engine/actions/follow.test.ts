import { describe, expect, it } from 'vitest';
import type { AuditRecord } from '@/lib/store/audit-store';
import { NOW } from '@/tests/support/cases';
import type { FluxVersion } from '@/tests/support/manifests';
import { Watched } from '@/tests/support/watched';
import { checkActionProgress } from './follow';

const IDLE = { interval: '12h', ran: '1h' };
const FAILURE = { reason: 'GitOperationFailed', message: 'authentication required' };

/** A reconcile requested just now, of an automation whose last request was answered long ago. */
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

it('goes from requested to handled to the push', () => {
  const { write, progress } = requested('2.8');
  expect(progress()).toBeNull();
  write({ progressing: '0' });
  expect(progress()).toMatchObject({ outcome: 'handled' });
  write({ acknowledged: true, status: { lastPushCommit: 'abcdef0123' } });
  expect(progress()).toEqual({ outcome: 'succeeded', detail: 'Pushed abcdef0.', following: null });
});

it('reports the failure that the run ended in', () => {
  const { write, progress } = requested('2.8');
  write({ acknowledged: true, failure: FAILURE });
  expect(progress()).toMatchObject({ outcome: 'failed', detail: FAILURE.message });
});

it('takes the answer to a later request that replaced its own', () => {
  const { lab, write, progress } = requested('2.8');
  lab.pass('5s');
  write({ acknowledged: true, ran: '0' });
  expect(progress()).toMatchObject({ outcome: 'succeeded' });
});

it('says no answer after a minute, and keeps listening for an hour', () => {
  const { lab, write, progress } = requested('2.8');
  write({});
  lab.pass('65s');
  expect(progress()).toMatchObject({ outcome: 'no-answer', following: expect.anything() });
  lab.pass('1h');
  expect(progress()).toMatchObject({ outcome: 'no-answer', following: null });
});

it('says no answer sooner, and why, for a stalled automation', () => {
  const { lab, progress } = requested('2.8', { ran: '11h' });
  lab.pass('20s');
  expect(progress()!.detail).toMatch(/^No answer within 15s. It is stalled/);
});

it('holds no silence against the controller while Tagtrail is blind', () => {
  const { lab, progress } = requested('2.8');
  lab.disconnect();
  lab.pass('10m');
  expect(progress()).toBeNull();
});

describe('up to Flux 2.2', () => {
  it('does not take the acknowledgement for the result', () => {
    const { write, progress } = requested('2.2');
    write({ acknowledged: true });
    expect(progress()).toMatchObject({ outcome: 'handled' });
    write({ acknowledged: true, ran: '0' });
    expect(progress()).toMatchObject({
      outcome: 'succeeded',
      detail: 'Ran, with nothing to change.',
    });
  });

  it("takes a new run for the result though the controller's clock trails", () => {
    const { write, progress } = requested('2.2');
    write({ acknowledged: true, ran: '3s' });
    expect(progress()).toMatchObject({ outcome: 'succeeded' });
  });

  it('does not take the run from just before the request for the result', () => {
    const { write, progress } = requested('2.2', { ...IDLE, ran: '3s' });
    write({ acknowledged: true });
    expect(progress()).toMatchObject({ outcome: 'handled' });
  });

  it('waits for a new Event before it repeats an old failure', () => {
    const { lab, write, progress } = requested('2.2', { ...IDLE, failure: FAILURE });
    write({ acknowledged: true });
    expect(progress()).toMatchObject({ outcome: 'handled' });
    lab.put(lab.build.event(lab.build.automation(), 'Warning', FAILURE.message, '0'));
    expect(progress()).toMatchObject({ outcome: 'failed' });
  });
});
