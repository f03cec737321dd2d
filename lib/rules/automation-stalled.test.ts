import { describe, expect, it } from 'vitest';
import { plain } from '@/lib/text/spans';
import { automationStalledCases } from '@/tests/cases/automation-stalled';
import { NOW, runInMemory } from '@/tests/support/cases';
import { ALL_VERSIONS, type Manifest } from '@/tests/support/manifests';
import { WatchedForFaults } from '@/tests/support/watched';

const HUNG = ['critical automation-stalled/hung-run web'];
const SLOW = { interval: '12h', ran: '1h' };

runInMemory(automationStalledCases);

function withGeneration(manifest: Manifest, generation: number): Manifest {
  return { ...manifest, metadata: { ...manifest.metadata, generation } };
}

function withToken(manifest: Manifest, token: string): Manifest {
  return {
    ...manifest,
    metadata: { ...manifest.metadata, annotations: { 'reconcile.fluxcd.io/requestedAt': token } },
  };
}

describe.each(ALL_VERSIONS)('watching Flux %s', (version) => {
  it('counts from the end of a run that it saw end', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.automation('web', { ran: '1m' }),
    ]);
    lab.put(lab.build.automation('web', { ran: '2s' }));
    lab.pass('4m');
    expect(lab.findings).toEqual([]);
    lab.pass('5s');
    expect(lab.findings).toEqual(HUNG);
  });

  it('clears at once when a run that began hours ago ends', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.automation('web', { ran: '11h' }),
    ]);
    expect(lab.findings).toEqual(HUNG);
    lab.put(lab.build.automation('web', { ran: '10h59m' }));
    expect(lab.findings).toEqual([]);
  });

  it('does not take a status restored from a backup for a run that just ended', () => {
    const lab = new WatchedForFaults(version, (b) => [...b.flux(), b.automation()]);
    lab.put(lab.build.automation('web', { ran: '11h' }));
    expect(lab.findings).toEqual(HUNG);
  });

  it('finds a hang behind a 12h interval five minutes after a new tag', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.policy(),
      b.automation('web', SLOW),
    ]);
    lab.put(lab.build.policy('web', { tag: '2.0.0' }));
    lab.pass('5m');
    expect(lab.findings).toEqual([]);
    lab.pass('5s');
    expect(lab.findings).toEqual(HUNG);
    expect(plain(lab.current.findings[0]!.summary)).toContain('the new image of policy web');
  });

  it('stays quiet when a run answers the new tag, even if the run is seen first', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.policy(),
      b.automation('web', SLOW),
    ]);
    lab.put(lab.build.automation('web', { interval: '12h' }));
    lab.pass('4s');
    lab.put(lab.build.policy('web', { tag: '2.0.0' }));
    lab.pass('20m');
    expect([...lab.everShown]).toEqual([]);
  });

  it('is not answered by a run that began before the new tag', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.policy(),
      b.automation('web', SLOW),
    ]);
    lab.put(lab.build.policy('web', { tag: '2.0.0' }));
    lab.pass('10s');
    lab.put(lab.build.automation('web', { interval: '12h', ran: '50s' }));
    lab.pass('6m');
    expect(lab.findings).toEqual(HUNG);
  });

  it("is not triggered by another namespace's tag", () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.policy('web', { namespace: 'other' }),
      b.automation('web', SLOW),
    ]);
    lab.put(lab.build.policy('web', { namespace: 'other', tag: '2.0.0' }));
    lab.pass('20m');
    expect([...lab.everShown]).toEqual([]);
  });

  it('stays quiet about a tag that came and was answered while Tagtrail was stopped', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.policy(),
      b.automation('web', SLOW),
    ]);
    lab.stop();
    lab.pass('10m');
    lab.put(
      lab.build.policy('web', { tag: '2.0.0' }),
      lab.build.automation('web', { interval: '12h' }),
    );
    lab.pass('10m');
    lab.start();
    lab.pass('20m');
    expect([...lab.everShown]).toEqual([]);
  });

  it('dates a request with no time in it by sight, and more clicks do not reset the clock', () => {
    const lab = new WatchedForFaults(version, (b) => [...b.flux(), b.automation('web', SLOW)]);
    const idle = lab.build.automation('web', SLOW);
    for (const token of ['first', 'second', 'third']) {
      expect(lab.findings).toEqual([]);
      lab.put(withToken(idle, token));
      lab.pass('2m');
    }
    expect(lab.findings).toEqual(HUNG);
  });

  it('remembers an unanswered trigger across its own restart', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.policy(),
      b.automation('web', SLOW),
    ]);
    lab.put(lab.build.policy('web', { tag: '2.0.0' }));
    lab.stop();
    lab.pass('6m');
    lab.start();
    expect(lab.findings).toEqual(HUNG);
  });

  it('gives a resume its allowance, and no more', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.automation('web', { ran: '3d', spec: { suspend: true } }),
    ]);
    lab.put(lab.build.automation('web', { ran: '3d', edited: true }));
    lab.pass('5m');
    expect(lab.findings).toEqual([]);
    lab.pass('5s');
    expect(lab.findings).toEqual(HUNG);
  });

  it('stays quiet when the interval is cut from 12h to 1m', () => {
    const lab = new WatchedForFaults(version, (b) => [...b.flux(), b.automation('web', SLOW)]);
    lab.put(lab.build.automation('web', { ran: '1h', edited: true }));
    lab.pass('1m');
    expect([...lab.everShown]).toEqual([]);
  });

  it('is not cleared by an edit of a stalled automation', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.automation('web', { ran: '11h' }),
    ]);
    lab.put(withGeneration(lab.build.automation('web', { ran: '11h', interval: '2m' }), 2));
    expect(lab.findings).toEqual(HUNG);
  });

  it('stays quiet for an automation that is being deleted', () => {
    const lab = new WatchedForFaults(version, (b) => {
      const automation = b.automation('web', { ran: '11h' });
      return [
        ...b.flux(),
        { ...automation, metadata: { ...automation.metadata, deletionTimestamp: b.ago('11h') } },
      ];
    });
    expect(lab.findings).toEqual([]);
  });

  it('keeps its id and its start as the cause changes', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.automation('web', { ran: '11h' }),
    ]);
    const [before] = lab.current.findings;
    lab.put(...lab.build.flux({ replicas: 0 }));
    const [controller, after] = lab.current.findings;
    expect(after).toMatchObject({
      id: before!.id,
      since: before!.since,
      cause: 'controller-down',
      causedBy: controller!.id,
    });
  });

  it('raises no stall while it is blind, nor while the controller catches up afterwards', () => {
    const lab = new WatchedForFaults(version, (b) => [...b.flux(), b.automation(), b.repository()]);
    lab.disconnect();
    lab.renewsLeases = false;
    lab.pass('30m');
    expect(lab.current.blindSpots.map(({ source }) => source)).toEqual(['cluster']);
    lab.relist();
    lab.pass('1m');
    lab.renewsLeases = true;
    lab.put(...lab.build.flux({ elected: '0' }, { elected: '0' }));
    lab.pass('2m');
    expect([...lab.everShown]).toEqual([]);
  });

  it('keeps a known stall while it is blind, and finds one that began meanwhile', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.automation('web', { ran: '11h' }),
      b.automation('api'),
    ]);
    lab.disconnect();
    lab.pass('30m');
    lab.relist();
    expect(lab.findings).toEqual(HUNG);
    lab.pass('95s');
    expect(lab.findings).toEqual(['critical automation-stalled/hung-run api', ...HUNG]);
  });
});

it('sees from observedPolicies that a run which began just before a new tag missed it', () => {
  const observed = (tag: string) => ({
    interval: '12h',
    status: { observedPolicies: { web: { name: 'registry.example.com/web', tag } } },
  });
  const lab = new WatchedForFaults('2.8', (b) => [
    ...b.flux(),
    b.policy(),
    b.automation('web', observed('1.1.0')),
  ]);
  lab.pass('3s');
  lab.put(lab.build.policy('web', { tag: '2.0.0' }));
  lab.pass('6m');
  expect(lab.findings).toEqual(HUNG);
  lab.put(lab.build.automation('web', observed('2.0.0')));
  expect(lab.findings).toEqual([]);
});

it('takes observedPolicies for an answer, however late the new tag is seen', () => {
  const observed = (tag: string, ran: string) => ({
    interval: '1h',
    ran,
    status: { observedPolicies: { web: { name: 'registry.example.com/web', tag } } },
  });
  const lab = new WatchedForFaults('2.8', (b) => [
    ...b.flux(),
    b.policy(),
    b.automation('web', observed('1.1.0', '10m')),
  ]);
  lab.put(
    lab.build.policy('web', { tag: '2.0.0' }),
    lab.build.automation('web', observed('2.0.0', '50s')),
  );
  lab.pass('6m');
  expect([...lab.everShown]).toEqual([]);
});

it('finds a hang under a stream of new tags, after one that was answered unseen', () => {
  const lab = new WatchedForFaults('2.8', (b) => [
    ...b.flux(),
    b.policy(),
    b.automation('web', SLOW),
  ]);
  lab.stop();
  lab.pass('5m');
  lab.put(
    lab.build.policy('web', { tag: '2.0.0' }),
    lab.build.automation('web', { interval: '12h' }),
  );
  lab.pass('1m');
  lab.start();
  for (const patch of [1, 2, 3]) {
    lab.put(lab.build.policy('web', { tag: `2.0.${patch}` }));
    lab.pass('4m');
  }
  expect(lab.findings).toEqual(HUNG);
});

it('finds a hang though every watch dies soon after its list', () => {
  const lab = new WatchedForFaults('2.8', (b) => [...b.flux(), b.automation()]);
  for (let round = 0; round < 20; round += 1) {
    lab.disconnect();
    lab.pass('35s');
    lab.relist();
  }
  expect(lab.findings).toEqual(HUNG);
});

it.each([
  ['apps', true],
  [null, false],
])('with -n %s, doubts what it knows of the queue: %s', (namespace, warnings) => {
  const lab = new WatchedForFaults(
    '2.8',
    (b) => [...b.flux(), b.automation('web', { ran: '11h' })],
    NOW,
    namespace,
  );
  expect(lab.findings).toEqual(HUNG);
  expect(lab.current.findings[0]!.evidence.some(({ label }) => label === 'Doubt')).toBe(warnings);
});
