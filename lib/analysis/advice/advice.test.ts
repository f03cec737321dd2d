import { readFileSync } from 'node:fs';
import { sumBy } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { plain } from '@/lib/text/spans';
import { DAY, MINUTE, SECOND } from '@/lib/text/time';
import { adviceCases, measuredAdviceCases } from '@/tests/cases/advice';
import { NOW, parseAll, runInMemory } from '@/tests/support/cases';
import { builderFor, type Manifest } from '@/tests/support/manifests';
import { Watched } from '@/tests/support/watched';
import { buildForecast } from './forecast';
import { estimateGitCost } from './git-cost';
import { moreWorkersAdvice } from './more-workers';
import { sharedBranchAdvice } from './shared-branch';
import { estimateActivity } from './workloads';

runInMemory([...adviceCases, ...measuredAdviceCases]);

const b = builderFor('2.8', () => NOW);
const contextOf = (manifests: Manifest[], runTime?: number) => {
  const snapshot = buildDumpSnapshot(parseAll(manifests), NOW);
  const runTimes = new Map(
    [...snapshot.objects.ImageUpdateAutomation.keys()].map((key) => [
      key,
      runTime ? [runTime] : [],
    ]),
  );
  return { snapshot, memory: null, metrics: { recent: [], week: [], problems: [], runTimes } };
};

it('turns 172,800 Git operations a day into 2,880, with no change in delay', () => {
  const context = contextOf([
    ...b.flux(),
    ...b.automations(120),
    b.repository(),
    b.policy(),
    b.kustomization(),
  ]);
  const [now, hourly] = [{}, { ImageUpdateAutomation: 60 * MINUTE }].map((scenario) =>
    buildForecast(context, scenario, () => true),
  );
  const ofSource = 1440;
  expect(sumBy(now!.git, ({ listings }) => listings) - ofSource).toBe(172_800);
  expect(sumBy(hourly!.git, ({ listings }) => listings) - ofSource).toBe(2880);
  expect(now!.delays).toEqual([{ expected: 3 * MINUTE, worst: 6 * MINUTE }]);
  expect(hourly!.delays).toEqual(now!.delays);
});

it('advises more workers only when the existing workers are nearly always busy', () => {
  const advise = (runTime: number) =>
    moreWorkersAdvice(contextOf([...b.flux(), ...b.automations(40)], runTime)).map(({ action }) =>
      plain(action),
    );
  expect(advise(10 * SECOND)).toEqual(['Set --concurrent=12 on the controller.']);
  expect(advise(SECOND)).toEqual([]);
});

it('advises merging automations only when they push to one branch from one namespace', () => {
  const pushing = (branch: string) => ({ spec: { git: { push: { branch } } } });
  const advise = (...automations: Manifest[]) =>
    sharedBranchAdvice(contextOf([...b.flux(), ...automations])).map(({ action }) => plain(action));
  const inFolder = (name: string) =>
    b.automation(name, { spec: { update: { path: `./apps/${name}` } } });
  expect(advise(b.automation('a'), b.automation('b'))).toEqual([
    expect.stringMatching(
      /^Keep automation apps\/a with spec\.update\.path set to .*, and remove apps\/b\.$/,
    ),
  ]);
  // No markers were read, so widening the path to the common folder might include unrelated files.
  expect(advise(inFolder('a'), inFolder('b'))).toEqual([]);
  const selecting = (name: string, team: string) =>
    b.automation(name, { spec: { policySelector: { matchLabels: { team } } } });
  expect(advise(selecting('a', 'one'), selecting('b', 'two'))).toEqual([]);
  const [shared] = sharedBranchAdvice(
    contextOf([...b.flux(), selecting('a', 'one'), selecting('b', 'one')]),
  );
  expect(Object.keys(shared!.edits[0]!.patch!.spec as object)).toEqual(['update']);
  expect(advise(b.automation('a', pushing('one')), b.automation('b', pushing('two')))).toEqual([]);
});

it('reports daily rates of tags and pushes only after six hours of watching', () => {
  const lab = new Watched('2.8', (build) => [
    ...build.flux(),
    build.policy(),
    build.automation('web', { interval: '24h' }),
  ]);
  const workload = () => {
    lab.evaluator.recorder.observations.refreshDailyRates(lab.current.snapshot);
    return estimateActivity(
      lab.current,
      [...lab.current.snapshot.objects.ImageUpdateAutomation.values()][0]!,
    );
  };
  lab.step = 20 * SECOND;
  lab.put(lab.build.policy('web', { tag: '1.2.0' }));
  lab.put(lab.build.automation('web', { interval: '24h', status: { lastPushCommit: 'abc1234' } }));
  lab.pass('1h');
  expect(workload()).toMatchObject({ triggers: 0, pushes: 0 });
  lab.pass('5h');
  expect(workload()).toMatchObject({ triggers: 4, newTags: 4, pushes: 4 });
});

describe('the count of Git operations', () => {
  type Recorded = {
    name: string;
    alwaysClones: boolean;
    newTags: number;
    foreignCommits: number;
    runSeconds: number;
    listings: number;
    clones: number;
    pushes: number;
  };
  const { seconds, intervalSeconds, automations } = JSON.parse(
    readFileSync('tests/fixtures/recordings/git-operations.json', 'utf8'),
  ) as { seconds: number; intervalSeconds: number; automations: Recorded[] };
  const daily = DAY / SECOND / seconds;

  it.each(automations)('is within 2.5% of a real controller’s: $name', (real) => {
    const newTags = real.newTags * daily;
    const workload = {
      alwaysClones: real.alwaysClones,
      runTime: real.runSeconds * SECOND,
      triggers: newTags,
      newTags,
      pushes: newTags,
      foreignCommits: real.foreignCommits * daily,
    };
    const { total } = estimateGitCost(workload, intervalSeconds * SECOND);
    const counted = real.listings + real.clones + real.pushes;
    expect(Math.abs(total / daily - counted) / counted).toBeLessThan(0.025);
  });
});
