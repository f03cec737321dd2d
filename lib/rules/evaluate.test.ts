import fc from 'fast-check';
import { expect, it } from 'vitest';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { briefly, NOW, parseAll, reportOn } from '@/tests/support/cases';
import { builderFor, type Manifest } from '@/tests/support/manifests';
import { automationStalled } from './automation-stalled';
import { evaluate } from './evaluate';

const b = builderFor('2.8', () => NOW);

it('lists the worst first', () => {
  const failure = { reason: 'ReadOperationFailed', message: 'unexpected EOF' };
  const manifests = [
    b.automation('a', { spec: { suspend: true } }),
    b.repository('b', { failure }),
    b.automation('c', { ran: '1d' }),
  ];
  expect(reportOn(manifests).findings.map(({ severity }) => severity)).toEqual([
    'critical',
    'warning',
    'info',
    'info',
  ]);
});

it('turns a rule that throws on one object into a blind spot for that object', () => {
  const snapshot = buildDumpSnapshot(
    parseAll([b.automation('odd'), b.automation('web', { ran: '1d' })]),
    NOW,
  );
  const fragile: typeof automationStalled = {
    ...automationStalled,
    checks: {
      ImageUpdateAutomation(context, automation) {
        if (automation.name === 'odd') throw new Error('boom');
        return automationStalled.checks.ImageUpdateAutomation!(context, automation);
      },
    },
  };
  const { findings, blindSpots } = evaluate({ snapshot, memory: null }, [fragile]);
  expect(briefly(findings)).toEqual(['critical automation-stalled/hung-run web']);
  expect(blindSpots.at(-1)!.message).toContain('apps/odd: boom');
});

it.each([
  ['an unreadable interval', b.automation('web', { interval: 'soon' }), 'spec.interval'],
  [
    'an unreadable run time',
    b.automation('web', { status: { lastAutomationRunTime: 'yesterday' } }),
    'lastAutomationRunTime',
  ],
  ['a manifest from Git', b.automation('web', { status: false }), 'no status'],
  [
    'an undated change of spec',
    b.automation('web', { ran: '3d', edited: true }),
    '--show-managed-fields',
  ],
])('reports %s as a blind spot, and not as a pass or a finding', (_, manifest, words) => {
  const { findings, blindSpots } = reportOn([manifest]);
  expect(briefly(findings)).toEqual([]);
  expect(blindSpots.find(({ source }) => source === 'ImageUpdateAutomation')!.message).toContain(
    words,
  );
});

function pathsIn(value: unknown, path: string[] = []): string[][] {
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return [path, ...children.flatMap(([key, child]) => pathsIn(child, [...path, key]))];
}

it('still evaluates the other objects when any one field of an object holds junk', () => {
  const failure = { reason: 'Failure', message: 'no' };
  const others = [
    ...b.flux(),
    b.automation('odd', { requested: '1m' }),
    b.repository('odd', { progressing: '1m' }),
    b.policy('odd', { failure }),
    b.receiver(),
    b.kustomization(),
  ];
  const places = others
    .flatMap((manifest, index) => pathsIn(manifest, [String(index)]))
    .filter((path) => path.length > 2);
  const witness = b.policy('witness', {
    failure: { reason: 'InvalidPolicy', message: 'bad', stalled: true },
  });
  fc.assert(
    fc.property(fc.constantFrom(...places), fc.jsonValue(), (path, junk) => {
      const manifests: Manifest[] = structuredClone(others);
      const parent = path
        .slice(0, -1)
        .reduce((value, key) => Reflect.get(value, key), manifests as object);
      Reflect.set(parent, path.at(-1)!, junk);
      const { findings, blindSpots } = reportOn([...manifests, witness]);
      expect(briefly(findings)).toContain('critical policy-failing/invalid-spec witness');
      expect(JSON.stringify(blindSpots)).not.toContain('bug in Tagtrail');
    }),
    { seed: 1, numRuns: 600 },
  );
});
