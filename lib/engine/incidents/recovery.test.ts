import { describe, expect, it } from 'vitest';
import { closeIncident } from '@/lib/features/incidents/amend-incident';
import { incidentPage } from '@/lib/features/incidents/incident';
import { listIncidents } from '@/lib/features/incidents/incidents';
import { ACCEPT_ANNOTATION, ACCEPT_REASON_ANNOTATION } from '@/lib/model/kinds';
import {
  chain,
  IMAGE,
  LATER,
  policyOf,
  stoppedAt,
  workload,
  type Parts,
} from '@/tests/support/chain';
import { ask } from '@/tests/support/demo';
import { annotated } from '@/tests/support/fleet';
import { scanOf } from '@/tests/support/incidents';
import type { Build, Manifest } from '@/tests/support/manifests';
import { serveWatched, takeMessages } from '@/tests/support/serve-watched';
import { Watched } from '@/tests/support/watched';

const CRASHING = {
  status: {
    replicas: 3,
    updatedReplicas: 1,
    conditions: [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }],
  },
};
const TO_REVIEW = { spec: { git: { push: { branch: 'updates' } } } };
const labelsOf = (lab: Watched) => takeMessages(lab).map((text) => /^\*(.*?):\*/.exec(text)![1]);

/** Creates a cluster with one incident, whose opening message has already been sent. */
function announced(objects: (b: Build) => Manifest[]) {
  const lab = new Watched('2.8', objects);
  lab.pass('4m');
  expect(labelsOf(lab)).toEqual(['Opened']);
  const after = (duration: string, ...changes: Manifest[]) => {
    lab.put(...changes);
    lab.pass(duration);
    return labelsOf(lab);
  };
  return { lab, b: lab.build, after };
}

/** Keeps these automations running while a test advances the time, so that they are not reported as stalled. */
const steady = (b: Build, parts: Parts) =>
  chain(b, {
    ...parts,
    repository: { spec: { interval: '24h' } },
    automation: { interval: '24h', ...parts.automation },
  });

const crashing = () => announced((b) => steady(b, { workload: CRASHING }));

/** The policy selects `tag`, and the commit waits on a branch for review while 1.1.0 is still deployed. */
const awaitingMerge = (b: Build, tag: string, more: Parts['workload'] = CRASHING) =>
  steady(b, {
    tag,
    selected: '0',
    tags: ['1.2.0', '1.1.0', '1.0.0'],
    policy: { spec: { policy: { semver: { range: tag } } } },
    automation: { ...TO_REVIEW, status: { lastPushCommit: LATER } },
    git: { at: 'd'.repeat(40), fetched: '1h' },
    workload: { image: `${IMAGE}:1.1.0`, ...more },
  });

describe('a crashing workload', () => {
  it.each([
    ['is pinned, and the rollback needs a merge', '1.0.0'],
    ['gets a newer tag that needs a merge', '1.2.0'],
  ])('stays open when its app %s, and resolves once that tag runs', async (_, tag) => {
    const { lab, b, after } = crashing();
    expect(after('20m', ...awaitingMerge(b, tag))).toEqual([]);
    expect(lab.chainFindings).toContain('info update-not-deployed/awaiting-merge web');
    const admin = await serveWatched(lab);
    const [{ id }] = ask(admin, listIncidents, { state: 'open' }).items as [{ id: string }];
    expect(ask(admin, incidentPage, { id })).toMatchObject({
      health: { level: 'warning', label: 'Not recovered' },
      explanation: expect.stringContaining('workload is still not healthy'),
    });
    lab.start();
    expect(after('6m')).toEqual([]);
    const policy = { spec: { policy: { semver: { range: tag } } } };
    expect(after('6m', ...steady(b, { tag, tags: ['1.2.0', '1.1.0', '1.0.0'], policy }))).toEqual([
      'Resolved',
    ]);
  });

  it.each([
    ['paused', { spec: { paused: true }, status: { replicas: 3, updatedReplicas: 1 } }],
    [
      'scaled to zero',
      {
        spec: { replicas: 0 },
        status: { replicas: 0, updatedReplicas: 0, readyReplicas: 0, availableReplicas: 0 },
      },
    ],
  ])('stays open when it is %s', (_, state) => {
    expect(crashing().after('20m', workload(state))).toEqual([]);
  });

  it('stays open when a newer tag is held by a suspended automation', () => {
    const { b, after } = crashing();
    const automation = { wrote: '1.1.0', spec: { suspend: true } };
    const held = steady(b, {
      tag: '1.2.0',
      tags: ['1.2.0', '1.1.0'],
      selected: '0',
      automation,
      workload: { ...CRASHING, image: `${IMAGE}:1.1.0` },
    });
    expect(after('20m', ...held)).toEqual([]);
  });

  it('is announced as deleted when the workload or its policy is deleted', () => {
    for (const gone of [() => workload(), (b: Build) => policyOf(b, {})]) {
      const { lab, b, after } = crashing();
      lab.remove(gone(b));
      expect(after('6m')).toEqual(['Deleted']);
    }
  });

  it('is announced and shown as accepted, and reopens when the acceptance is removed', async () => {
    const { lab, b, after } = crashing();
    lab.put(
      annotated(policyOf(b, {}), {
        [ACCEPT_ANNOTATION]: 'update-not-deployed',
        [ACCEPT_REASON_ANNOTATION]: 'Ask <!here>',
      }),
    );
    lab.pass('6m');
    expect(takeMessages(lab)).toEqual([
      expect.stringMatching(/^\*Accepted:.*\n.*has not been fixed\. Reason: Ask &lt;!here&gt;\n/),
    ]);
    const admin = await serveWatched(lab);
    const [item] = ask(admin, listIncidents).items;
    expect(item!.outcome).toBe('accepted');
    expect(ask(admin, incidentPage, { id: item!.id }).health).toEqual({
      level: 'suspended',
      label: 'Accepted',
    });
    expect(after('10s', policyOf(b, {}))).toEqual(['Reopened']);
  });

  it('does not count as accepted when the annotation accepts only the wait for a merge', () => {
    const { b, after } = crashing();
    const objects = awaitingMerge(b, '1.0.0').map((each) =>
      each.kind === 'ImagePolicy'
        ? annotated(each, { [ACCEPT_ANNOTATION]: 'update-not-deployed/awaiting-merge' })
        : each,
    );
    expect(after('20m', ...objects)).toEqual([]);
  });
});

describe('a tag that is not applied', () => {
  const failure = { reason: 'BuildFailed', message: 'kustomize build failed' };
  const unapplied = (b: Build, spec = {}) =>
    steady(b, stoppedAt('applied', { kustomization: { failure, spec } }));

  it('stays open when the Kustomization is suspended, and resolves once the tag runs', () => {
    const { b, after } = announced(unapplied);
    expect(after('20m', ...unapplied(b, { suspend: true }))).toEqual([]);
    expect(after('6m', ...steady(b, {}))).toEqual(['Resolved']);
  });

  it('resolves once the tag runs, although the next tag already waits for a merge', () => {
    const { b, after } = announced(unapplied);
    expect(after('6m', ...awaitingMerge(b, '1.2.0', {}))).toEqual(['Resolved']);
  });
});

describe('a failing scan', () => {
  const failing = () => announced((b) => [...b.flux(), scanOf(b, 'apps', true)]);

  it('stays open while it is suspended, until a person closes it', async () => {
    const { lab, b, after } = failing();
    expect(after('20m', scanOf(b, 'apps', true, { suspend: true }))).toEqual([]);
    const admin = await serveWatched(lab);
    const { id } = ask(admin, listIncidents).items[0]!;
    expect((await ask(admin, closeIncident, { id })).error).toBeNull();
    expect(takeMessages(lab)).toEqual([
      expect.stringMatching(/^\*Closed by hand:.*\n.*Closed by admin\./),
    ]);
    lab.start();
    expect([after('10m'), ask(admin, listIncidents).items[0]!.outcome]).toEqual([[], 'closed']);
  });

  it.each([
    ['critical', 'UNAUTHORIZED: authentication required'],
    ['warning', '429 Too Many Requests'],
  ])('does not hide a new or returning %s fault while it is suspended', (_, error) => {
    const failure = { reason: 'ReadOperationFailed', message: `scan failed: ${error}` };
    const scan = (b: Build, name: string, more: object) =>
      b.repository(name, { spec: { interval: '24h' }, ...more });
    const { b, after } = announced((b) => [...b.flux(), scan(b, 'web', { failure })]);
    after('10m', scan(b, 'web', { failure, spec: { interval: '24h', suspend: true } }));
    for (let round = 0; round < 2; round += 1) {
      expect(after('6m', scan(b, 'api', { failure }))).toEqual(['Spread']);
      expect(after('6m', scan(b, 'api', {}))).toEqual([]);
    }
  });

  it('resolves when it is suspended only after the repair', () => {
    const { b, after } = failing();
    after('1m', scanOf(b, 'apps'));
    expect(after('5m', scanOf(b, 'apps', false, { suspend: true }))).toEqual(['Resolved']);
  });

  it('is superseded, not resolved, when it goes on to fail for another reason', () => {
    const { b, after } = failing();
    const failure = {
      reason: 'ReadOperationFailed',
      message: 'scan failed: 429 Too Many Requests',
    };
    const limited = b.repository('web', { namespace: 'apps', failure, spec: { interval: '24h' } });
    expect(after('20m', limited)).toEqual(['Superseded', 'Opened']);
  });
});

it('keeps a stall open through a freeze, until the automation has run again', () => {
  const { b, after } = announced((b) => [
    ...b.flux(),
    b.automation('web', { interval: '1h', ran: '1d' }),
  ]);
  expect(
    after('20m', b.automation('web', { interval: '1h', ran: '1d', spec: { suspend: true } })),
  ).toEqual([]);
  expect(after('6m', b.automation('web', { interval: '1h', ran: '1d' }))).toEqual([]);
  expect(after('6m', b.automation('web', { interval: '1h' }))).toEqual(['Resolved']);
});
