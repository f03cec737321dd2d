import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { CHECKS } from '@/lib/analysis/receivers/check';
import { inspectAllReceivers } from '@/lib/analysis/receivers/inspect';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { plain } from '@/lib/text/spans';
import { receiverRouteCases } from '@/tests/cases/receiver-routes';
import { deliveryCases, receiverSetupCases } from '@/tests/cases/receiver-setup';
import { briefly, NOW, parseAll, runInMemory } from '@/tests/support/cases';
import { builderFor, distinct } from '@/tests/support/manifests';
import { Watched } from '@/tests/support/watched';
import { delivered, routed } from '@/tests/support/webhooks';

const CASES = [...receiverSetupCases, ...receiverRouteCases, ...deliveryCases];
runInMemory(CASES);

it('has a case for every check', () => {
  const fired = CASES.flatMap(({ expected }) => expected).join();
  expect(Object.keys(CHECKS).filter((id) => !fired.includes(`/${id} `))).toEqual([]);
});

it('remembers a delivery that a later request overwrote, across a restart', () => {
  const lab = new Watched('2.8', (b) => [...routed(b), b.receiver(), b.repository()]);
  const findings = () => briefly(lab.current.findings, 'receivers');
  expect(findings()).toEqual(['info receiver-setup/no-delivery-seen registry']);
  lab.put(delivered(lab.build, lab.build.repository(), '0'));
  lab.put(lab.build.repository('web', { requested: '0', acknowledged: true }));
  lab.start();
  expect(findings()).toEqual([]);
});

describe('a real notification-controller', () => {
  type Answer = { name: string; event: string | null; status: number; triggered: string[] };
  const answers = JSON.parse(
    readFileSync('tests/fixtures/recordings/webhook-answers.json', 'utf8'),
  ) as Answer[];

  it.each(answers)('answered $status for: $name', ({ name, status, triggered }) => {
    const objects = CASES.find((each) => each.name === name)!.objects(builderFor('2.8', () => NOW));
    const [inspection] = inspectAllReceivers({
      snapshot: buildDumpSnapshot(parseAll(distinct(objects)), NOW),
      memory: null,
    });
    const { faults, reached } = inspection!;
    const refusals = faults
      .flatMap(({ problem }) => plain(problem).match(/\b[45]0\d\b/g) ?? [])
      .map(Number);
    if (status === 200) expect(refusals).toEqual([]);
    else expect(refusals).toContain(status);
    const isTurnedAway = refusals.some((refusal) => refusal !== 500);
    expect(triggered).toEqual(isTurnedAway ? [] : reached.map(({ kind }) => kind).sort());
  });
});
