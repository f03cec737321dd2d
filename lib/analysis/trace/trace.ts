// Follows one tag of one policy from the registry to the pods.
import type { Context } from '@/lib/analysis/context';
import { pathsOverlap } from '@/lib/model/folders';
import { compareUrl } from '@/lib/model/git-links';
import { branchesOf, findCandidateAutomations, repositoryOf } from '@/lib/model/links';
import { scansForItself, type App, type Automation } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { perRun } from '@/lib/model/tracking/cached';
import type { Text } from '@/lib/text/spans';
import { choiceOf, imageOf } from './choice';
import { makeStagesConsistent } from './consistent';
import { gitlessSteps } from './gitless';
import { markerLookupOf, markersWritten } from './marker-lookup';
import { findBlocker } from './blockers';
import { buildScannedStep, buildSelectedStep } from './registry-stages';
import { replacedSteps } from './replaced';
import { traceThroughAutomation, type Route } from './route';
import { isMissing, STAGES, type Stage, type Step } from './stage';
import { traceInputFor, type TraceInput } from './trace-input';

const MAX_ROUTES = 8;

export type Trace = {
  policy: App;
  image: string;
  tag: string | null;
  automation: Automation | null;
  stages: Stage[];
  /** The first stage that is waiting or blocked, or null if there is none. */
  stop: Stage | null;
  /** A problem that would block the next tag, even if the traced tag has already passed that stage. */
  blocker: Text | null;
};

function progressOf({ steps }: Route): number {
  const stop = steps.findIndex(isMissing);
  return stop < 0 ? 2 * steps.length : 2 * stop + Number(steps[stop]?.state === 'waiting');
}

/**
 * Chooses which automation to trace through. Every automation with a marker must deliver the tag, so the
 * slowest of them is used. If no markers are known, any candidate may be the right one, so the furthest is
 * used.
 */
function routeOf(input: TraceInput): Route {
  const { context, policy, consumers } = input;
  const candidates = findCandidateAutomations(context.snapshot, policy);
  if (candidates.length <= 1) return traceThroughAutomation(input, candidates[0] ?? null);

  const marked = candidates.filter((each) => markersWritten(context, each, policy).length > 0);
  const possible =
    marked.length > 0
      ? marked
      : candidates.filter((each) => markerLookupOf(context, each).whyIncomplete !== null);
  const delivering = possible.filter(({ folder }) =>
    consumers.some(({ folders }) => folders.some((each) => pathsOverlap(folder, each))),
  );
  const direction = marked.length > 0 ? 1 : -1;
  return ([delivering, possible].find(({ length }) => length > 0) ?? candidates)
    .slice(0, MAX_ROUTES)
    .map((automation) => traceThroughAutomation(input, automation))
    .reduce((best, route) =>
      direction * (progressOf(route) - progressOf(best)) < 0 ? route : best,
    );
}

function stepsOf(input: TraceInput): { automation: Automation | null; steps: Step[] } {
  const { policy } = input;
  if (scansForItself(policy)) return { automation: null, steps: gitlessSteps(input, policy) };
  const scan = buildScannedStep(input);
  const { automation, steps } = routeOf(input);
  return { automation, steps: [scan, buildSelectedStep(input, scan), ...steps] };
}

/** Traces the tag `asked`. By default, traces the tag that the policy has selected or should have selected. */
export function traceTag(context: Context, policy: App, asked?: string): Trace {
  const { snapshot } = context;
  const tag = asked ?? choiceOf(snapshot, policy).preferred ?? policy.selected?.tag ?? '';
  const input = traceInputFor(context, policy, tag);
  const { automation, steps } = stepsOf(input);
  const found = [...steps.slice(0, 2), ...(replacedSteps(input) ?? steps.slice(2))].map(
    (each, index): Stage => ({ ...each, name: STAGES[index] ?? 'running' }),
  );
  const stages = makeStagesConsistent(found, tag);
  // The current tag may be running even though the policy has no marker or no automation. That would still
  // block the next tag, so it is reported as a blocker.
  const unwritten = found.find(
    ({ name, state, cause }, index) =>
      name === 'committed' && state === 'blocked' && !cause && stages[index]?.state === 'done',
  );
  const upstream = [repositoryOf(snapshot, policy), policy, automation];
  return {
    policy,
    image: imageOf(snapshot, policy),
    tag: tag || null,
    automation,
    stages,
    stop: stages.find(isMissing) ?? null,
    blocker:
      upstream.map((object) => object && findBlocker(context, object)).find(Boolean) ??
      unwritten?.detail ??
      null,
  };
}

/** Traces the tag that a policy has selected or should have selected. */
export const traceOf = perRun((context: Context, policy: App) => traceTag(context, policy));

/** Whether the workloads have yet to run the traced tag. */
export function isBehind({ tag, stop, stages }: Trace): boolean {
  return tag !== null && stop !== null && stages.at(-1)?.state !== 'done';
}

/** Where a tag stands, in one word. */
export type TraceOutcome =
  'running' | 'on-its-way' | 'stuck' | 'reverted' | 'rolled-back' | 'replaced' | 'unknown';

export function outcomeOf({ policy, tag, stop, stages }: Trace): TraceOutcome {
  if (stop?.isUndone) return stop.name === 'selected' ? 'rolled-back' : 'reverted';
  const isPast = stages[1]?.state === 'done' && policy.selected?.tag !== tag;
  const last = stages.at(-1);
  if (last?.state === 'done') return isPast && last.tag !== tag ? 'replaced' : 'running';
  if (isPast) return 'replaced';
  return !stop || stages[0]?.state === 'unknown'
    ? 'unknown'
    : stop.state === 'blocked'
      ? 'stuck'
      : 'on-its-way';
}

/**
 * Returns a link to the Git host's page that compares the automation's push branch with the deployed branch.
 */
export function compareLinkOf(snapshot: Snapshot, { automation, stop }: Trace): string | null {
  const [source] = stop?.name === 'fetched' ? stop.objects : [];
  const head = automation && branchesOf(snapshot, automation).push;
  if (source?.kind !== 'GitRepository' || !source.branch || !head || head === source.branch)
    return null;
  return compareUrl(source, source.branch, head);
}
