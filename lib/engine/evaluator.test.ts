import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { findDeployedByImage } from '@/lib/analysis/fleet/deployed';
import type { Context } from '@/lib/analysis/context';
import type { SourceReading } from '@/lib/analysis/markers/marker';
import { toShownTrace, toTraceDocument } from '@/lib/analysis/trace/document';
import { traceOf, type AppStatuses } from '@/lib/analysis/trace/trace';
import { traceRecently } from '@/lib/auth/scope/recent-traces';
import { buildCondition } from '@/lib/demo/flux-builders';
import { healthOf } from '@/lib/engine/health/object-health';
import { hasDeferredText } from '@/lib/model/deferred-text';
import { ALL_FLUX_KINDS, REQUEST_ANNOTATION } from '@/lib/model/kinds';
import { idOf } from '@/lib/model/objects';
import { plainFinding } from '@/lib/model/rich-finding';
import { all, find } from '@/lib/model/snapshot';
import { TrackedMap } from '@/lib/model/tracking/tracked-map';
import { evaluate } from '@/lib/rules/evaluate';
import { RULES } from '@/lib/rules/registry';
import type { Rule } from '@/lib/rules/rule';
import { suspended } from '@/lib/rules/suspended';
import { SECOND } from '@/lib/text/time';
import { markersOf } from '@/tests/support/files';
import type { Manifest } from '@/tests/support/manifests';
import { SMALL_TEAM, Team, type TeamShape } from '@/tests/support/team';
import { Watched } from '@/tests/support/watched';

const briefStatuses = ({ image, tag, destinations }: AppStatuses) =>
  JSON.stringify([
    image,
    tag,
    destinations.map(({ destination, status }) => [destination.key, status]),
  ]);

const CENTRAL: TeamShape = { apps: 6, policiesPerImage: 3, kustomizations: 2 };

/** Counts the runs of every rule's checks. */
class Counted extends Watched {
  static runs: string[] = [];
  static clusterRuns: string[] = [];
  static readonly rules = RULES.map((rule) => {
    const checks = Object.entries(rule.checks).map(([kind, check]) => [
      kind,
      (context: Context, object: never) => {
        if (kind === 'Cluster') Counted.clusterRuns.push(rule.code);
        else if (kind !== 'Deployment') Counted.runs.push(idOf(object));
        return check(context, object);
      },
    ]);
    return { ...rule, checks: Object.fromEntries(checks) };
  });

  protected override get rules() {
    return Counted.rules;
  }

  evaluatedBy(act: () => void) {
    Counted.runs = [];
    act();
    return [...new Set(Counted.runs)].sort();
  }
}

async function fleetOf<Kind extends Watched>(watched: Kind, ...shapes: TeamShape[]) {
  const teams = shapes.map((shape, index) => new Team(watched.build, index, shape));
  const markers = new TrackedMap<string, SourceReading>();
  const readMarkers = async (team: Team) => {
    const read = await markersOf(team.files, team.commit);
    markers.set(`${team.namespace}/config`, read.get('apps/config')!);
  };
  for (const team of teams) await readMarkers(team);
  watched.markers = markers;
  watched.put(...teams.flatMap((team) => team.manifests));
  return { teams, markers, readMarkers };
}

/** Copies the cluster's data into plain objects, without dependency tracking or cached results. */
function fromScratch({ evaluator, now, markers, current }: Watched): Context {
  const { objects, controllers, unavailableSince, deliveries, dailyRates } = current.memory!;
  const memory = {
    objects: new Map(objects),
    controllers: new Map(controllers),
    unavailableSince: new Map(unavailableSince),
    deliveries: new Map(deliveries),
    deliveryFailures: new Map(current.memory!.deliveryFailures),
    dailyRates,
  };
  return { snapshot: evaluator.state.snapshot(now), memory, markers: markers && new Map(markers) };
}

function failing(manifest: Manifest, message: string, at: string): Manifest {
  return {
    ...manifest,
    status: {
      ...manifest.status,
      conditions: [buildCondition('Ready', 'False', 'Failed', message, at)],
    },
  };
}

const ACTS = [
  'release',
  'fail',
  'suspend',
  'edit',
  'relabel',
  'remove',
  'restore',
  'run',
  'wait',
  'markers',
  'receiver',
  'deliver',
  'controller',
  'connection',
  'leases',
] as const;

it('gives the same findings as a full evaluation, after random changes and delays', async () => {
  const codes = new Set<string>();
  const change = fc.record({
    act: fc.constantFrom(...ACTS),
    team: fc.nat(1),
    pick: fc.noBias(fc.nat(1000)),
  });
  const property = fc.asyncProperty(
    fc.array(fc.noBias(change), { minLength: 25, maxLength: 25 }),
    async (changes) => {
      const watched = new Watched('2.8', (build) => build.flux());
      const { build } = watched;
      const { teams, markers, readMarkers } = await fleetOf(watched, SMALL_TEAM, CENTRAL);
      let isConnected = true;
      const compare = () => {
        const context = fromScratch(watched);
        const { findings, blindSpots, advice, appStatuses } = watched.current;
        const plain = evaluate(context);
        expect(JSON.stringify([findings, blindSpots, advice])).toBe(
          JSON.stringify([plain.findings, plain.blindSpots, plain.advice]),
        );
        const { snapshot } = watched.current;
        for (const policy of all(context.snapshot, 'ImagePolicy'))
          expect(briefStatuses(appStatuses.get(find(snapshot, 'ImagePolicy', policy)!)!)).toEqual(
            briefStatuses(traceOf(context, policy)),
          );
        for (const policy of all(context.snapshot, 'ImagePolicy')) {
          const { trace } = traceRecently(watched.current, find(snapshot, 'ImagePolicy', policy)!);
          expect(JSON.stringify(toTraceDocument(snapshot, trace))).toBe(
            JSON.stringify(
              toTraceDocument(context.snapshot, toShownTrace(context, traceOf(context, policy))),
            ),
          );
        }
        const evaluated = { ...context, ...plain, appStatuses: new Map(), healths: new Map() };
        for (const object of ALL_FLUX_KINDS.flatMap((kind) => all(context.snapshot, kind)))
          expect(healthOf(watched.current, find(snapshot, object.kind, object)!)).toEqual(
            healthOf(evaluated, object),
          );
        for (const { image } of all(context.snapshot, 'ImageRepository'))
          expect(JSON.stringify(findDeployedByImage(watched.current, image))).toBe(
            JSON.stringify(findDeployedByImage(context, image)),
          );
        for (const { code } of findings) codes.add(code);
      };
      const put = (...manifests: Manifest[]) => {
        for (const manifest of manifests) watched.put(manifest);
      };

      for (const { act, team: index, pick } of changes) {
        const team = teams[index]!;
        const { namespace } = team;
        const manifest = team.manifests[pick % team.manifests.length]!;
        const edited = (spec: object, metadata = {}) => ({
          ...manifest,
          metadata: { ...manifest.metadata, ...metadata },
          spec: { ...manifest.spec, ...spec },
        });
        const acts = {
          release: () => put(...team.release(pick % 5).slice(0, 1 + (pick % 7))),
          fail: () =>
            put(
              failing(
                manifest,
                pick % 2 ? 'unauthorized' : 'context deadline exceeded',
                build.ago('0'),
              ),
            ),
          suspend: () => put(edited({ suspend: true })),
          edit: () =>
            put(
              edited(
                [
                  { interval: '1h' },
                  { image: 'registry.example.com/team-0000/app-0' },
                  { policySelector: { matchLabels: { a: 'b' } } },
                  { url: 'ssh://git@git.example.com/team-0000.git' },
                ][pick % 4]!,
              ),
            ),
          relabel: () => put(edited({}, { labels: { a: 'b' } })),
          remove: () => watched.remove(manifest),
          restore: () => watched.put(...team.manifests, ...build.flux()),
          run: () =>
            watched.put(team.automation(), ...[0, 1, 2, 3, 4].map((app) => team.repository(app))),
          wait() {
            watched.step = [700, 7 * SECOND, 20 * SECOND][pick % 3]!;
            watched.passUntil(watched.now + watched.step * (pick % 50));
          },
          async markers() {
            if (pick % 4 === 0) markers.delete(`${namespace}/config`);
            else await readMarkers(team);
            watched.put();
          },
          receiver: () =>
            put(
              build.receiver('hook', {
                namespace,
                spec: {
                  resources: [
                    { kind: 'ImageRepository', name: pick % 2 ? 'app-0' : '*', matchLabels: {} },
                  ],
                },
              }),
            ),
          deliver() {
            const token = `${build.ago('0').replace('T', ' ').replace('Z', '')} +0000 UTC m=+1.5`;
            const repository = team.repository(0);
            put({
              ...repository,
              metadata: { ...repository.metadata, annotations: { [REQUEST_ANNOTATION]: token } },
            });
          },
          controller: () =>
            pick % 2
              ? put(...build.flux({ replicas: 0, available: 0 }))
              : watched.remove(build.flux()[2]!),
          connection: () =>
            (isConnected = !isConnected) ? watched.relist() : watched.disconnect(),
          leases: () => (watched.renewsLeases = !watched.renewsLeases),
        };
        await acts[act]();
        compare();
      }
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 12, endOnFailure: true });
  expect([...codes]).toEqual(
    expect.arrayContaining([
      'automation-stalled',
      'scan-stalled',
      'scan-failing',
      'controller-down',
      'update-not-deployed',
      'suspended',
      'marker-problem',
      'duplicate-scan',
      'receiver-setup',
      'interval-too-short',
    ]),
  );
});

describe('with every app under one automation', () => {
  async function central() {
    const watched = new Counted('2.8', (build) => build.flux());
    const { teams, readMarkers } = await fleetOf(watched, CENTRAL);
    return { watched, team: teams[0]!, readMarkers };
  }
  const policiesIn = (ids: string[]) =>
    ids.filter((id) => id.startsWith('ImagePolicy')).map((id) => id.split('/').at(-1));

  it('re-evaluates no object when only time passes and Leases are renewed', async () => {
    const { watched } = await central();
    expect(watched.evaluatedBy(() => watched.pass('1m'))).toEqual([]);
  });

  it('re-evaluates no app after a run or a scan that changes nothing', async () => {
    const { watched, team } = await central();
    watched.pass('30s');
    expect(
      policiesIn(watched.evaluatedBy(() => watched.put(team.automation(), team.repository(0)))),
    ).toEqual([]);
  });

  it('examines no whole queue, and builds no advice again, after runs, scans and releases that are on time', async () => {
    const { watched, team, readMarkers } = await central();
    watched.pass('30s');
    Counted.clusterRuns = [];
    watched.put(team.automation(), team.repository(0));
    for (const manifest of team.release(5)) watched.put(manifest);
    await readMarkers(team);
    watched.pass('10s');
    expect(Counted.clusterRuns).not.toContain('queue-saturated');
    expect(Counted.clusterRuns).not.toContain('interval-too-short');
  });

  it("keeps a tip while its facts stay the same, and shows its object's new interval", async () => {
    const { watched, team } = await central();
    const findTip = () =>
      watched.current.findings.find(
        ({ cause, object }) => cause === 'source-uncovered' && object.name === 'app-0',
      )!;
    const tip = findTip();
    watched.pass('30s');
    const repository = team.repository(0);
    watched.put(repository);
    expect(findTip()).toBe(tip);
    expect(hasDeferredText(plainFinding(tip))).toBe(true);
    watched.put({ ...repository, spec: { ...repository.spec, interval: '7m' } });
    expect(plainFinding(findTip()).summary).toContain('up to 7m');
  });

  it('re-evaluates only the apps that use the image when a new tag is released', async () => {
    const { watched, team, readMarkers } = await central();
    watched.pass('30s');
    const [repository, ...rest] = team.release(5);
    expect(policiesIn(watched.evaluatedBy(() => watched.put(repository!)))).toEqual([
      'app-3',
      'app-4',
      'app-5',
    ]);
    Counted.runs = [];
    for (const manifest of rest) watched.put(manifest);
    await readMarkers(team);
    watched.put();
    expect(new Set(policiesIn(Counted.runs))).toEqual(new Set(['app-5']));
    expect(
      watched.current.appStatuses.get(
        watched.current.snapshot.objects.ImagePolicy.get('team-0000/app-5')!,
      ),
    ).toMatchObject({
      tag: 'env2-1.21.0',
      destinations: [{ status: { state: 'running' } }],
    });
  });
});

it('reports a blind spot for an object whose rule throws, and still evaluates the others', async () => {
  let isBroken = true;
  const fragile: Rule = {
    ...suspended,
    checks: {
      ImagePolicy(context, policy) {
        if (isBroken && policy.name === 'app-1') throw new Error('no such field');
        return suspended.checks.ImagePolicy!(context, policy);
      },
    },
  };
  class Fragile extends Watched {
    protected override get rules() {
      return [fragile];
    }
  }
  const watched = new Fragile('2.8', (build) => build.flux());
  watched.allowsFailedChecks = true;
  const { teams } = await fleetOf(watched, SMALL_TEAM);
  const suspend = (suspend: boolean) =>
    watched.put(
      ...teams[0]!.manifests
        .filter(({ kind }) => kind === 'ImagePolicy')
        .slice(0, 3)
        .map((each) => ({ ...each, spec: { ...each.spec, suspend } })),
    );
  suspend(true);
  expect(watched.findings).toEqual(['info suspended app-0', 'info suspended app-2']);
  expect(watched.current.blindSpots.map(({ message }) => message)).toEqual([
    'The suspended check failed on ImagePolicy/team-0000/app-1: no such field. This is a bug in Tagtrail.',
  ]);
  isBroken = false;
  suspend(false);
  expect(watched.current.blindSpots).toEqual([]);
});

it('reports a blind spot for a change that cannot be recorded, and still records the other changes', async () => {
  const watched = new Watched('2.8', (build) => build.flux());
  const { teams } = await fleetOf(watched, SMALL_TEAM);
  const [first, second] = [teams[0]!.select(0), teams[0]!.select(1)];
  watched.allowsFailedChecks = true;
  Object.freeze(watched.current.memory!.objects.get('ImagePolicy/team-0000/app-0'));
  watched.put(...first, ...second);
  expect(watched.current.blindSpots.map(({ message }) => message)).toEqual([
    expect.stringContaining('Recording history failed on ImagePolicy/team-0000/app-0'),
  ]);
  expect(
    watched.entries('app-1', 'ImagePolicy', 'team-0000').map(({ summary }) => summary),
  ).toContain('app-1 selected 1.21.0 (was 1.20.0)');
});

it('reads about four times as much for four times as many policies on one image', async () => {
  const countReads = async (apps: number) => {
    const watched = new Watched('2.8', (build) => build.flux());
    const reads = vi.spyOn(TrackedMap.prototype, 'get');
    await fleetOf(watched, { apps, policiesPerImage: apps, kustomizations: 1 });
    const { length } = reads.mock.calls;
    reads.mockRestore();
    return length;
  };
  expect((await countReads(120)) / (await countReads(30))).toBeLessThan(4.5);
});
