// Works out whether each environment is actually frozen, by comparing the stored freezes with the objects in
// the cluster.
import { uniqBy } from 'es-toolkit';
import { activeFreezesOn, hasFreezeEnded } from '@/lib/analysis/fleet/freezes';
import { findGitDeclaration } from '@/lib/analysis/fleet/git-conflict';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { READ_ONLY_MESSAGE } from '@/lib/features/actions/eligibility';
import type { InCluster } from '@/lib/features/clusters';
import { pathOf } from '@/lib/features/paths';
import type { Freeze } from '@/lib/model/holds';
import { keyOf } from '@/lib/model/objects';
import { NO_FILTER } from '@/lib/model/organisation';
import { freezeBroken } from '@/lib/rules/freeze-broken';
import { formatTime } from '@/lib/text/time';
import { findWriters, isClusterUnreadable } from './freeze-scopes';

const PROBLEMS_SHOWN = 3;

type FreezeProblem = { name: string; href: string; text: string };

export type FreezeStatus = {
  /**
   * `freezing` and `thawing` mean that Tagtrail is still suspending or resuming automations. `partial` (for a
   * freeze) and `overdue` (for a thaw) mean that Tagtrail cannot finish without a person's help.
   */
  state: 'frozen' | 'freezing' | 'partial' | 'thawing' | 'overdue';
  /**
   * This lists the environment's active freezes, starting with the freeze that ends last. When `state` is
   * `thawing` or `overdue`, no freeze is active, so this lists the freezes that have ended instead.
   */
  freezes: { by: string; reason: string; until: string }[];
  /** How many of the environment's automations the freeze keeps suspended. */
  held: number;
  total: number;
  /** True if no freeze covers some of the environment's automations. Freezing again could add them. */
  isIncomplete: boolean;
  problems: FreezeProblem[];
  problemCount: number;
  unreadableClusters: string[];
};

export type EnvironmentCard = { name: string; refusal: string | null; freeze: FreezeStatus | null };

type WriterState = InCluster & { isHeld: boolean; isOutside: boolean; problem: string | null };

/**
 * Lists the cluster's active and ended freezes, from both the database and the objects' annotations. If a
 * freeze is in both places, the database record is used because it is more recent.
 */
function freezesIn(cluster: ClusterView): { active: Freeze[]; ended: Freeze[] } {
  const records = cluster.fleet.freezeRecords();
  const isRecorded = ({ id }: Freeze): boolean => records.some((record) => record.id === id);
  const holds = cluster.fleet.writersWithFreezes().flatMap((writer) => {
    const wanted = cluster.fleet.wantedHolds(writer).freezes;
    return writer.freezes.map((hold) => ({
      hold,
      isWanted: wanted.some(({ id }) => id === hold.id),
    }));
  });
  return {
    active: [
      ...records.filter((record) => !hasFreezeEnded(cluster.snapshot, record)),
      ...holds
        .filter(({ hold, isWanted }) => isWanted && !isRecorded(hold))
        .map(({ hold }) => hold),
    ],
    ended: holds
      .filter(({ isWanted }) => !isWanted)
      .map(({ hold }) => records.find(({ id }) => id === hold.id) ?? hold),
  };
}

export function listFrozenEnvironments({ clusters }: Viewer): string[] {
  const freezes = clusters.map(freezesIn).flatMap(({ active, ended }) => [...active, ...ended]);
  return [...new Set(freezes.map(({ environment }) => environment))];
}

/**
 * Explains why Tagtrail has not yet suspended or resumed an object. Returns null if the change is simply
 * still in progress.
 */
function explainDelay(viewer: Viewer, { cluster, object }: InCluster, verb: string): string | null {
  if (viewer.server.readOnly) return `cannot be ${verb}. ${READ_ONLY_MESSAGE}`;
  const failure = cluster.holdFailureOf(object);
  return failure && `could not be ${verb}: ${failure}`;
}

function stateDuringFreeze(viewer: Viewer, located: InCluster, environment: string): WriterState {
  const { cluster, object } = located;
  const isOfEnvironment = (hold: Freeze): boolean => hold.environment === environment;
  const wanted = cluster.fleet.wantedHolds(object).freezes.filter(isOfEnvironment);
  const state = { ...located, isHeld: false, isOutside: false };
  if (wanted.length === 0)
    return { ...state, isOutside: true, problem: 'is not part of the freeze.' };
  if (wanted.every(({ exception }) => exception))
    return { ...state, problem: `was resumed by ${wanted[0]?.exception?.by}, as an exception.` };
  if (!activeFreezesOn(cluster.snapshot, object).some(isOfEnvironment))
    return { ...state, problem: explainDelay(viewer, located, 'suspended') };
  const git = findGitDeclaration(cluster.snapshot, object);
  const gitWillResume = git?.suspended === false;
  return {
    ...state,
    isHeld: true,
    problem: gitWillResume
      ? `will be resumed the next time Flux applies its manifest, because Git declares ${git.setting}.`
      : null,
  };
}

function stateDuringThaw(viewer: Viewer, located: InCluster, environment: string): WriterState {
  const isHeld = located.object.freezes.some((hold) => hold.environment === environment);
  const problem = isHeld ? explainDelay(viewer, located, 'resumed') : null;
  return { ...located, isHeld, isOutside: false, problem };
}

/**
 * Finds the apps that received a new tag despite the freeze. Suspending their automations again does not undo
 * the update, so the card keeps listing them.
 */
function findUpdatedApps({ clusters }: Viewer, environment: string): FreezeProblem[] {
  return clusters.flatMap((cluster) =>
    cluster.findings
      .filter(
        (finding) =>
          finding.code === freezeBroken.code &&
          !finding.accepted &&
          cluster.fleet
            .placementsConcerned(finding)
            .some((each) => each.environment === environment),
      )
      .map(({ object }) => ({
        name: `${object.namespace}/${object.name}`,
        href: pathOf(cluster.slug, object),
        text: 'received a new tag during the freeze.',
      })),
  );
}

function buildStatus(
  viewer: Viewer,
  environment: string,
  freezes: Freeze[],
  isActive: boolean,
): FreezeStatus {
  const findState = isActive ? stateDuringFreeze : stateDuringThaw;
  const writers = viewer.clusters.flatMap((cluster) =>
    findWriters(cluster, environment).map((object) =>
      findState(viewer, { cluster, object }, environment),
    ),
  );
  const withProblems = writers
    .filter(({ problem }) => problem !== null)
    .sort(
      (a, b) =>
        Number(a.isOutside) - Number(b.isOutside) || keyOf(a.object).localeCompare(keyOf(b.object)),
    );
  const problems = [
    ...withProblems.map(({ cluster, object, problem }) => ({
      name: keyOf(object),
      href: pathOf(cluster.slug, object),
      text: problem ?? '',
    })),
    ...(isActive ? findUpdatedApps(viewer, environment) : []),
  ];
  const unreadableClusters = viewer.clusters.filter(isClusterUnreadable).map(({ name }) => name);
  const held = writers.filter(({ isHeld }) => isHeld).length;
  const needsHelp = withProblems.length + unreadableClusters.length > 0;
  const whileActive = needsHelp ? 'partial' : held < writers.length ? 'freezing' : 'frozen';
  return {
    state: isActive ? whileActive : needsHelp ? 'overdue' : 'thawing',
    freezes: uniqBy(freezes, (each) => JSON.stringify([each.by, each.reason, each.until]))
      .sort((a, b) => b.until - a.until)
      .map(({ by, reason, until }) => ({ by, reason, until: formatTime(until) })),
    held,
    total: writers.length,
    isIncomplete: writers.some(({ isOutside }) => isOutside),
    problems: problems.slice(0, PROBLEMS_SHOWN),
    problemCount: problems.length,
    unreadableClusters,
  };
}

/** A freeze applies to a whole environment, so the cards ignore the owner filter. */
export function buildEnvironmentCards(filtered: Viewer, names: string[]): EnvironmentCard[] {
  const viewer = filtered.filteredBy(NO_FILTER);
  const known = viewer.clusters.map(freezesIn);
  return names.map((name) => {
    const [active = [], ended = []] = (['active', 'ended'] as const).map((key) =>
      known.flatMap((each) => each[key]).filter(({ environment }) => environment === name),
    );
    const shown = active.length > 0 ? active : ended;
    return {
      name,
      refusal: viewer.server.readOnly ? READ_ONLY_MESSAGE : null,
      freeze: shown.length > 0 ? buildStatus(viewer, name, shown, active.length > 0) : null,
    };
  });
}
