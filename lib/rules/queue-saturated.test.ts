import { describe, expect, it } from 'vitest';
import { queueSaturatedCases } from '@/tests/cases/queue-saturated';
import { runInMemory, times } from '@/tests/support/cases';
import { ALL_VERSIONS } from '@/tests/support/manifests';
import { WatchedForFaults } from '@/tests/support/watched';

const SATURATED = 'warning queue-saturated image-automation-controller';

runInMemory(queueSaturatedCases);

/** Finishes one run of each named automation in turn, `spacing` apart. */
function drain(lab: WatchedForFaults, names: string[], spacing: string) {
  for (const name of names) {
    lab.pass(spacing);
    lab.put(lab.build.automation(name));
  }
}

describe.each(ALL_VERSIONS)('on Flux %s', (version) => {
  const team = times(30, 'team');

  it('calls a slow but moving queue saturated, and nothing in it stalled', () => {
    const lab = new WatchedForFaults(version, (b) => [...b.flux(), ...b.automations(30)]);
    drain(lab, [...team, ...team], '25s');
    expect([...lab.everShown]).toEqual([SATURATED]);
    expect(lab.current.findings[0]!.evidence).toContainEqual({ label: 'Workers', value: '4' });
  });

  it('reports no stall when Tagtrail starts in the middle of a slow queue', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      ...team.map((name, index) => b.automation(name, { ran: `${(29 - index) * 25}s` })),
    ]);
    drain(lab, team, '25s');
    expect([...lab.everShown]).toEqual([SATURATED]);
  });

  it('stays quiet while the queue keeps up', () => {
    const lab = new WatchedForFaults(version, (b) => [...b.flux(), ...b.automations(30)]);
    drain(lab, [...team, ...team, ...team], '5s');
    expect([...lab.everShown]).toEqual([]);
  });

  it('calls it a stall once the queue stops moving', () => {
    const lab = new WatchedForFaults(version, (b) => [...b.flux(), ...b.automations(30)]);
    drain(lab, team, '25s');
    lab.pass('5m');
    expect(lab.findings).toEqual(
      times(30, 'critical automation-stalled/workers-exhausted team').sort(),
    );
  });

  it('reports a hang for the one automation that has not run while the others ran twice', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      ...b.automations(30),
      b.automation(),
    ]);
    drain(lab, [...team, ...team], '25s');
    expect(lab.findings).toEqual(['critical automation-stalled/hung-run web', SATURATED]);
  });

  it('reports an old hang immediately, and keeps reporting it while the others run', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      ...b.automations(30, { interval: '1h' }),
      b.automation('web', { ran: '11h' }),
    ]);
    lab.pass('10m');
    lab.put(lab.build.automation('team-0', { interval: '1h' }));
    lab.pass('5m');
    expect([...lab.everShown]).toEqual(['critical automation-stalled/hung-run web']);
  });

  it('sees no queue where there are more workers than automations', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      b.automation('api', { interval: '1h' }),
      b.automation(),
    ]);
    lab.pass('5m');
    lab.put(lab.build.automation('api', { interval: '1h' }));
    lab.pass('2m');
    expect([...lab.everShown]).toEqual(['critical automation-stalled/hung-run web']);
  });

  it('calls a long backlog after a restart saturated at worst', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux({ elected: '0' }),
      ...b.automations(30, { ran: '5h' }),
    ]);
    drain(lab, team, '25s');
    expect([...lab.everShown]).toEqual([SATURATED]);
  });

  it('reports a single hang even though other automations run occasionally', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      ...b.automations(30, { interval: '1h' }),
      b.automation(),
    ]);
    for (const name of team.slice(0, 4)) {
      lab.pass('2m');
      lab.put(lab.build.automation(name, { interval: '1h' }));
    }
    expect(lab.findings).toEqual(['critical automation-stalled/hung-run web']);
  });

  it('does not mistake the two status writes that end a scan for two scans', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      ...team.map((name) => b.repository(name)),
    ]);
    const status = lab.build.repository().status!;
    const old = { status: { lastScanResult: status.lastScanResult } };
    for (const name of team) {
      lab.put(lab.build.repository(name, { ...old, progressing: '0' }));
      lab.pass('25s');
      lab.put(lab.build.repository(name, old));
      lab.put(lab.build.repository(name));
    }
    expect([...lab.everShown]).toEqual(['warning queue-saturated image-reflector-controller']);
  });

  it('applies to the queue of scans too', () => {
    const lab = new WatchedForFaults(version, (b) => [
      ...b.flux(),
      ...team.map((name) => b.repository(name)),
    ]);
    for (const name of team) {
      lab.pass('25s');
      lab.put(lab.build.repository(name));
    }
    expect([...lab.everShown]).toEqual(['warning queue-saturated image-reflector-controller']);
  });
});
