import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { trustedCaller } from '@/lib/auth/caller';
import type { Monitor } from '@/lib/engine/monitor';
import { incidentPage } from '@/lib/features/incidents/incident';
import type { Runtime } from '@/lib/server/runtime';
import { ask } from '@/tests/support/demo';
import { podOf } from '@/tests/support/pods';
import { Watched } from '@/tests/support/watched';
import { EvidenceKeeper } from './keep-evidence';

const NAME = 'image-automation-controller';
const DUMP = 'goroutine 1 [select]:\nmain.main()\n\t/workspace/main.go:1 +0x1\n';

function hung() {
  const lab = new Watched('2.8', (b) => [
    ...b.flux(),
    podOf(b, b.controller(NAME)[0], {}),
    b.automation('web', { ran: '1d' }),
  ]);
  const pod = { answers: true };
  const api = { now: () => lab.now, podGet: () => Readable.from([pod.answers ? DUMP : '']) };
  const monitor = {
    name: 'lab',
    slug: 'lab',
    isReady: true,
    isIdentified: true,
    connection: { metrics: {}, api },
    incidents: lab.evaluator.incidents,
    recorder: lab.evaluator.recorder,
    get current() {
      return lab.current;
    },
  } as unknown as Monitor;
  const runtime = {
    clusters: [monitor],
    store: lab.store,
    now: api.now,
    settings: {},
    access: {},
    announce: () => undefined,
  } as unknown as Runtime;
  const keeper = new EvidenceKeeper(runtime);
  const viewer = { runtime, caller: trustedCaller(() => 'admin') };
  const savedAfter = async (duration: string) => {
    lab.pass(duration);
    await keeper.tick(monitor);
    return ask(viewer, incidentPage, { id: lab.evaluator.incidents.recent[0]!.id }).captures.length;
  };
  return { lab, pod, savedAfter };
}

it('saves one dump for each hang, and keeps it after the automation is deleted', async () => {
  const { lab, savedAfter } = hung();
  expect([await savedAfter('5s'), await savedAfter('6m')]).toEqual([1, 1]);
  lab.put(lab.build.automation('web'));
  expect(await savedAfter('10m')).toBe(2);
  lab.remove(lab.build.automation('web'));
  expect(await savedAfter('5s')).toBe(2);
});

it('tries again when the pod returned no dump and no log', async () => {
  const { pod, savedAfter } = hung();
  pod.answers = false;
  expect(await savedAfter('5s')).toBe(0);
  pod.answers = true;
  expect([await savedAfter('1m'), await savedAfter('5m')]).toEqual([0, 1]);
});
