// How long a request waits for access reviews, on a fake clock.
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { HOUR, SECOND } from '@/lib/text/time';
import { Access } from './access';
import { permissionToPatch } from './permissions';

/** Allows everything in its last namespace, and nothing elsewhere. */
function clusterOf(name: string, delay: number, size = 2) {
  const namespaces = [...Array.from({ length: size - 1 }, (_, index) => `n${index}`), 'own'];
  const cluster = {
    name,
    userName: 'tagtrail',
    isDown: false,
    namespaces: () => namespaces,
    api: {
      async create(_resource: unknown, _namespace: unknown, body: object) {
        await new Promise((resolve) => setTimeout(resolve, delay));
        if (cluster.isDown) throw new Error('down');
        return { status: { allowed: JSON.stringify(body).includes('"namespace":"own"') } };
      },
    },
  };
  return cluster;
}

async function timed<Result>(work: Promise<Result>) {
  const began = Date.now();
  let isOver = false;
  const ended = work.then((result) => ((isOver = true), { result, waited: Date.now() - began }));
  await vi.advanceTimersByTimeAsync(0);
  while (!isOver) await vi.advanceTimersToNextTimerAsync();
  return ended;
}

function visitorOf(...clusters: ReturnType<typeof clusterOf>[]) {
  const access = new Access('oidc', clusters);
  const session = access.startSession({ user: { name: 'ada', groups: [] } }, HOUR);
  return () => timed(access.callerFor({ token: null, session }));
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it('waits once for a slow cluster, marks it, and finishes in the background', async () => {
  const visit = visitorOf(clusterOf('fast', 1), clusterOf('slow', 700, 100));
  const { result: caller, waited } = await visit();
  expect([waited, caller.sees('fast', 'own'), caller.accessCheckErrorOn('slow')]).toEqual([
    2 * SECOND,
    true,
    'the cluster is responding slowly',
  ]);
  // The reviews of single namespaces start after 2.1 s, and requests wait 2 s for those too.
  await vi.advanceTimersByTimeAsync(2.1 * SECOND);
  expect((await visit()).waited).toBe(0);
  await vi.advanceTimersByTimeAsync(15 * SECOND);
  const { result: later } = await visit();
  expect([later.sees('slow', 'own'), later.accessCheckErrorOn('slow')]).toEqual([true, null]);

  for (let index = 0; index < 100; index += 1)
    later.explainDenial('slow', { verb: 'get', path: `/${index}` });
  expect((await timed(later.checkPendingPermissions())).waited).toBe(2 * SECOND);
});

it('waits for a slow cluster when there is no other to show', async () => {
  const { result: caller } = await visitorOf(clusterOf('slow', 1500, 100))();
  expect([caller.sees('slow', 'own'), caller.accessCheckErrorOn('slow')]).toEqual([true, null]);
});

it('lets the first request in once a cluster is well again', async () => {
  const cluster = clusterOf('one', 20);
  const visit = visitorOf(cluster);
  cluster.isDown = true;
  expect((await visit()).result.accessCheckErrorOn('one')).toBe('the access review failed');
  cluster.isDown = false;
  await vi.advanceTimersByTimeAsync(3 * SECOND);
  const { result: caller } = await visit();
  expect([caller.sees('one', 'own'), caller.accessCheckErrorOn('one')]).toEqual([true, null]);
  const permission = permissionToPatch({ kind: 'ImagePolicy', namespace: 'own', name: 'web' });
  expect((await timed(caller.explainDenialNow('one', permission))).result).toBeNull();
});
