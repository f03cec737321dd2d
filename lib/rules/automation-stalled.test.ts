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
  it('counts the deadline from the end of the last run, if Tagtrail saw that run end', () => {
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

  it('does not mistake a status restored from a backup for a run that just ended', () => {
    const lab = new WatchedForFaults(version, (b) => [...b.flux(), b.automation()]);
    lab.put(lab.build.automation('web', { ran: '11h' }));
    expect(lab.findings).toEqual(HUNG);
  });

  it('finds a hang in an automation with a 12h interval five minutes after a new tag', () => {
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
    expect(plain(lab.current.findings[0]!.summary)).toContain(
      'the new image selected by policy web',
    );
  });

  it('stays quiet when a run handles the new tag, even if the run is seen first', () => {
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

  it('does not count a run that began before the new tag as handling that tag', () => {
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

  it('stays quiet about a tag that was selected and handled while Tagtrail was stopped', () => {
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

  it('times an undated reconcile request from when it was first seen, and ignores later requests', () => {
    const lab = new WatchedForFaults(version, (b) => [...b.flux(), b.automation('web', SLOW)]);
    const idle = lab.build.automation('web', SLOW);
    for (const token of ['first', 'second', 'third']) {
      expect(lab.findings).toEqual([]);
      lab.put(withToken(idle, token));
      lab.pass('2m');
    }
    expect(lab.findings).toEqual(HUNG);
  });

  it('remembers an unhandled new tag after Tagtrail restarts', () => {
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

  it('gives a resumed automation five minutes to finish a run', () => {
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

  it('keeps the id and start time of the finding when its cause changes', () => {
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

  it('reports no stall while Tagtrail is disconnected, nor while the controller catches up afterwards', () => {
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

  it('keeps a known stall while Tagtrail is disconnected, and finds one that began meanwhile', () => {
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

it('accepts observedPolicies as proof that a tag was handled, however late the new tag is seen', () => {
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

it('finds a hang while new tags keep arriving, after a tag was handled while Tagtrail was stopped', () => {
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

it('finds a hang even if every watch disconnects soon after it starts', () => {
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
])(
  'with -n %s, adds a caveat that part of the queue is not visible: %s',
  (namespace, hasCaveat) => {
    const lab = new WatchedForFaults(
      '2.8',
      (b) => [...b.flux(), b.automation('web', { ran: '11h' })],
      NOW,
      namespace,
    );
    expect(lab.findings).toEqual(HUNG);
    expect(lab.current.findings[0]!.evidence.some(({ label }) => label === 'Caveat')).toBe(
      hasCaveat,
    );
  },
);
