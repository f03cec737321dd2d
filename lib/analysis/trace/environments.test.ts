import { describe, expect, it } from 'vitest';
import { revisionOf } from '@/lib/demo/flux-builders';
import { plain } from '@/lib/text/spans';
import { chain, IMAGE, ownedBy } from '@/tests/support/chain';
import { deploymentText, overlay, Overlays } from '@/tests/support/overlays';
import { Watched } from '@/tests/support/watched';
import { outcomeOf } from './status';
import { narrowTrace, traceTag } from './trace';
import { predictWait } from './wait';

const conditions = [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }];
const FAILING = { updatedReplicas: 1, conditions };

const causes = ({ warnings }: Overlays) => warnings.map(({ cause }) => cause);
const deploys = ({ lab }: Overlays) =>
  lab.entries('web', 'ImagePolicy').filter(({ type }) => type === 'deploy');

describe('while prod waits for a merge', () => {
  const released = async (status = {}) => {
    const fleet = await Overlays.start({ reviewsProd: true });
    await fleet.release('1.1.0');
    fleet.apply('staging', '1.1.0', status);
    fleet.apply('prod', '1.0.0');
    fleet.lab.pass('2m');
    return fleet;
  };

  it('reports a broken staging', async () => {
    const fleet = await released(FAILING);
    expect(fleet.states()).toEqual(['staging stuck fault', 'prod held unmerged']);
    expect(causes(fleet)).toEqual(['rollout-stuck']);
  });

  it('gives each environment its own wait result', async () => {
    const fleet = await released();
    const [{ snapshot }, trace] = [fleet.lab.current, fleet.trace()];
    expect(
      trace.destinations.map((each) =>
        predictWait({ snapshot, memory: null }, narrowTrace(trace, [each]), { stage: 'running' }),
      ),
    ).toEqual(['reached', 'blocked']);
    expect(predictWait({ snapshot, memory: null }, trace, { stage: 'committed' })).toBe('reached');
  });

  it('keeps waiting for the merge if asked to, but not for a broken staging', async () => {
    const goal = { stage: 'running', waitForMerge: true } as const;
    const [fleet, broken] = [await released(), await released(FAILING)];
    const predict = (each = fleet) => predictWait(each.lab.current, each.trace(), goal);
    expect([predict(), predict(broken)]).toEqual(['waiting', 'blocked']);
    fleet.lab.step = 300_000;
    fleet.lab.pass('1h');
    expect(predict()).toBe('waiting');
  });

  it('records a release and a lead time for each environment, once', async () => {
    const fleet = await released();
    expect(deploys(fleet).map(({ detail }) => detail.environment)).toEqual(['staging']);
    fleet.lab.stop();
    fleet.lab.start();
    fleet.squashMerge();
    await fleet.fetch();
    fleet.apply('prod');
    fleet.lab.pass('1m');
    expect(deploys(fleet).map(({ detail }) => [detail.environment, detail.took?.fetched])).toEqual([
      ['staging', 10_000],
      ['prod', undefined],
    ]);
    const { rollups } = fleet.lab.store;
    const stored = rollups.releases(
      { from: 0, to: Infinity },
      { subjects: null, tag: null },
      {
        limit: 9,
        offset: 0,
      },
    );
    expect(stored.map(({ subject }) => rollups.lookups.subject(subject)!.placements)).toMatchObject(
      [[{ environment: 'prod' }], [{ environment: 'staging' }]],
    );
  });

  it('says that the previous tag runs in prod and was replaced in staging', async () => {
    const { destinations } = (await released()).trace('1.0.0');
    expect(destinations.map(({ status }) => outcomeOf(status))).toEqual(['replaced', 'running']);
  });

  it('says that a branch may have outlived a squash merge, but only after one', async () => {
    const fleet = await released();
    const waiting = () => plain(fleet.trace().destinations[1]!.stop!.detail);
    expect(waiting()).toBe('1.1.0 is on branch prod-updates and has not been merged into main.');
    fleet.squashMerge();
    await fleet.fetch();
    fleet.apply('prod');
    await fleet.release('1.2.0');
    expect(waiting()).toContain('outlived that merge instead of being deleted');
  });
});

it('keeps each finding’s id while another destination breaks and recovers', async () => {
  const fleet = await Overlays.start();
  await fleet.release('1.1.0');
  fleet.apply('prod', '1.1.0', FAILING);
  fleet.apply('staging');
  const [prod] = fleet.warnings;
  fleet.apply('staging', '1.0.0');
  fleet.lab.pass('6m');
  const staging = fleet.warnings.find(({ id }) => id !== prod!.id)!;
  expect([prod!.holder?.namespace, staging.holder?.namespace]).toEqual([
    'shop-prod',
    'shop-staging',
  ]);
  fleet.apply('prod');
  expect(fleet.warnings.map(({ id }) => id)).toEqual([staging.id]);
});

describe('by content and commits', () => {
  it('does not take the artifact of an earlier push for a revert', async () => {
    const fleet = await Overlays.start();
    fleet.select('1.1.0');
    fleet.run('staging');
    const earlier = fleet.head;
    fleet.lab.pass('15s');
    fleet.select('1.2.0');
    fleet.run('staging');
    fleet.lab.pass('2s');
    await fleet.fetch(earlier);
    fleet.lab.pass('2m');
    expect(fleet.states()[0]).toBe('staging on-its-way in-progress');
    expect(
      [...fleet.lab.everShownOnChain].filter((line) => line.startsWith('warning update')),
    ).toEqual([]);
  });

  it('reports a revert in the one environment that has it', async () => {
    const fleet = await Overlays.start();
    await fleet.release('1.1.0');
    fleet.apply('staging');
    fleet.apply('prod');
    fleet.lab.pass('5s');
    fleet.commit({ 'apps/prod/kustomization.yaml': overlay('1.0.0') });
    await fleet.fetch();
    fleet.lab.pass('45s');
    expect([fleet.states(), causes(fleet)]).toEqual([
      ['staging running running', 'prod stuck reverted'],
      ['reverted'],
    ]);
  });

  it('reports within a minute that an automation ignores a correct marker, and other commits do not clear it', async () => {
    const fleet = await Overlays.start();
    fleet.select('1.1.0');
    fleet.run('staging', 'ignores');
    fleet.lab.pass('45s');
    expect(causes(fleet)).toEqual(['markers-ignored']);
    fleet.commit({ 'README.md': 'Hello' });
    await fleet.fetch();
    expect(causes(fleet)).toEqual(['markers-ignored']);
    expect(fleet.warnings[0]!.fix.text).toMatch(/^Your markers and policies are correct/);
  });

  it('measures lost pushes from the first of them', async () => {
    const fleet = await Overlays.start();
    const start = fleet.lab.now;
    fleet.select('1.1.0');
    for (let run = 0; run < 2; run += 1) {
      fleet.run('staging', 'is-lost');
      fleet.lab.pass('30s');
    }
    expect(fleet.warnings).toMatchObject([{ cause: 'push-lost' }]);
    expect(Date.parse(fleet.warnings[0]!.since!)).toBe(start);
  });

  it.each([
    [
      { branch: 'trunk' },
      'branch-mismatch',
      'spec.git.checkout.ref.branch and spec.git.push.branch to trunk in the automation',
    ],
    [
      { commit: 'abc1234' },
      'source-pinned',
      'remove spec.ref.commit so that it follows branch main',
    ],
  ])('reports a source on %o once for both environments', async (ref, cause, fix) => {
    const fleet = await Overlays.start({ git: { ref } });
    fleet.select('1.1.0');
    fleet.run('staging');
    fleet.run('prod');
    fleet.lab.pass('45s');
    expect(causes(fleet)).toEqual([cause]);
    expect(fleet.warnings[0]!.fix.text).toContain(fix);
  });
});

describe('a workload that keeps its old tag after the apply', () => {
  const PATCH = `- op: replace\n  path: /spec/template/spec/containers/0/image\n  value: ${IMAGE}:1.0.0\n`;
  it.each([
    [
      'The spec.patches of Kustomization apps/prod overrides',
      { spec: { patches: [{ patch: PATCH }] } },
    ],
    [
      'is no longer among the objects that Kustomization apps/prod applies',
      { status: { inventory: { entries: [] } } },
    ],
    ['was applied by Kustomization apps/prod, which no longer exists', null],
  ])('is explained: %s', async (words, changes: { spec?: object; status?: object } | null) => {
    const fleet = await Overlays.start();
    await fleet.release('1.1.0');
    fleet.apply('staging');
    const kustomization = fleet.lab.build.kustomization('prod', {
      spec: { path: './apps/prod', ...changes?.spec },
      status: { lastAppliedRevision: revisionOf(fleet.head.id), ...changes?.status },
    });
    if (changes) fleet.lab.put(kustomization);
    else fleet.lab.remove(kustomization);
    fleet.lab.pass('45s');
    expect(fleet.warnings).toMatchObject([{ summary: expect.stringContaining(words) }]);
  });

  it('is still awaited while the commit that may remove a patch in the spec is being applied', async () => {
    const fleet = await Overlays.start();
    await fleet.release('1.1.0');
    const putApplied = (name: string, options: object) =>
      fleet.lab.put(
        fleet.lab.build.kustomization(name, {
          ...options,
          status: { lastAppliedRevision: revisionOf(fleet.head.id) },
        }),
      );
    const applyApps = () => {
      fleet.apply('staging');
      const spec = { path: './apps/prod', patches: [{ patch: PATCH }] };
      putApplied('prod', { spec, labels: ownedBy('root') });
    };
    const applyRoot = () => putApplied('root', { spec: { path: './clusters' } });
    const predictAfter = (time: string) => {
      fleet.lab.pass(time);
      return predictWait(fleet.lab.current, fleet.trace(), { stage: 'running' });
    };
    applyRoot();
    applyApps();
    expect(predictAfter('45s')).toBe('blocked');
    expect(fleet.warnings[0]!.fix.text).toContain(
      'the entry in spec.patches that sets the tag 1.0.0',
    );

    fleet.commit({ 'clusters/notes.yaml': 'changed: true\n' });
    await fleet.fetch();
    applyApps();
    expect(predictAfter('45s')).toBe('waiting');
    applyRoot();
    expect(predictAfter('45s')).toBe('blocked');
  });
});

it('does not call a build superseded by a stray tag', () => {
  const [stray, build] = ['main-1773140366000', 'main-1773140400'];
  const filterTags = { pattern: '^main-(?P<at>\\d+)$', extract: '$at' };
  const { current } = new Watched('2.8', (b) =>
    chain(b, {
      tag: stray,
      tags: [stray, build, 'main-1773140300', 'main-1773140200'],
      policy: { spec: { filterTags, policy: { numerical: { order: 'asc' } } } },
    }),
  );
  const trace = traceTag(current, current.snapshot.objects.ImagePolicy.get('apps/web')!, build);
  expect(predictWait(current, trace, { stage: 'running' })).toBe('blocked');
});

describe('a line that overrides the marked one', () => {
  const FILES = {
    'apps/prod/kustomization.yaml':
      'resources: [../base]\npatches:\n  - path: tag.yaml\n  - path: pin.yaml\n',
    'apps/prod/tag.yaml': deploymentText(`${IMAGE}:1.0.0 # {"$imagepolicy": "apps:web"}`),
    'apps/prod/pin.yaml': deploymentText(`${IMAGE}:1.0.0`),
  };
  const overridden = async () => {
    const fleet = await Overlays.start({ files: FILES });
    await fleet.release('1.1.0');
    fleet.apply('staging');
    fleet.apply('prod', '1.0.0');
    fleet.lab.pass('45s');
    return fleet;
  };

  it('stays reported while other commits arrive, also with no history', async () => {
    const fleet = await overridden();
    fleet.commit({ 'README.md': 'Hello' });
    await fleet.fetch();
    expect(fleet.warnings).toMatchObject([{ location: { file: 'apps/prod/pin.yaml' } }]);
    fleet.apply('prod', '1.0.0');
    const { destinations } = traceTag({ ...fleet.lab.current, memory: null }, fleet.policy);
    expect(destinations[1]!.stop).toMatchObject({ name: 'running', state: 'blocked' });
  });

  it('gives no other warning while the marker that fixes it takes effect', async () => {
    const fleet = await overridden();
    fleet.commit({ 'apps/prod/pin.yaml': FILES['apps/prod/tag.yaml'] });
    await fleet.fetch();
    fleet.lab.pass('45s');
    expect(fleet.warnings).toEqual([]);
    fleet.run('prod');
    fleet.lab.pass('10s');
    expect(fleet.warnings).toEqual([]);
    await fleet.fetch();
    expect(fleet.warnings).toEqual([]);
    fleet.apply('prod');
    expect(fleet.states()).toEqual(['staging running running', 'prod running running']);
  });
});
