import { memoryOf } from '@/lib/analysis/context';
import { type Destination } from '@/lib/analysis/destinations/destination';
import { markerLookupOf, nameOfSource } from '@/lib/analysis/destinations/marker-lookup';
import { markersFor, type PolicyMarker } from '@/lib/analysis/destinations/policy-markers';
import { canonicalImageOf } from '@/lib/analysis/trace/choice';
import {
  labelOfDestination,
  policiesFollowing,
  toShownTrace,
  type DestinationLabel,
  type ShownTrace,
  type TracedPath,
} from '@/lib/analysis/trace/document';
import { findFailedTags } from '@/lib/analysis/trace/failed-tags';
import type { Stage } from '@/lib/analysis/trace/stage';
import {
  RUNNING,
  worstOf,
  type DestinationStatus,
  type StatusAt,
  type WAIT_RESULTS,
} from '@/lib/analysis/trace/status';
import {
  findStatuses,
  narrowTrace,
  traceTag,
  type AppStatuses,
  type Trace,
  type TraceTarget,
} from '@/lib/analysis/trace/trace';
import { predictWait, type WaitGoal } from '@/lib/analysis/trace/wait';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import { findCandidateAutomations } from '@/lib/model/links';
import type { App } from '@/lib/model/objects';
import { isFiltering, matchesFilter, type FleetFilter } from '@/lib/model/organisation';
import { inRun } from '@/lib/model/tracking/reads';
import { HIDDEN, plain, say, visiblePart, type Text } from '@/lib/text/spans';
import { findVisibleSourceCode } from './build-view';
import { traceRecently } from './recent-traces';
import type { RegistryView } from './registry-view';
import type { Scope } from './scope';

/** The status of an app's newest tag. `status` is that of the destination that is worst off. */
export type AppSummary = Pick<AppStatuses, 'image' | 'tag'> & {
  status: DestinationStatus;
  destinations: (DestinationLabel & { status: DestinationStatus })[];
};

const NOT_EVALUATED: DestinationStatus = {
  state: 'unknown',
  cause: 'not-visible',
  stage: 'scanned',
  isBehind: false,
};

/** The summaries from which nothing is hidden or filtered out, which all such requests can share. */
const FULL_SUMMARIES = new WeakMap<AppStatuses, AppSummary>();

function visibleStage(stage: Stage, scope: Scope): Stage {
  const { name, state, at, tagFrom, detail, proposal, ...rest } = stage;
  const objects = stage.objects.filter(scope.sees);
  if (objects.length < stage.objects.length)
    return {
      name,
      state,
      at,
      objects,
      detail: say`This step happens in a namespace that you do not have permission to view.`,
    };
  const tag = !tagFrom || scope.sees(tagFrom) ? stage.tag : undefined;
  return {
    ...rest,
    name,
    state,
    at,
    tag,
    detail: visiblePart(detail, scope.sees) ?? HIDDEN,
    ...(proposal?.from.every(scope.sees) && { proposal }),
  };
}

/** Removes a hold that the caller may not see. A pin is known only from the tags of the image repository. */
function visibleStatus(status: DestinationStatus, policy: App, scope: Scope): DestinationStatus {
  const { hold } = status;
  if (!hold || (scope.sees(hold.object) && scope.sees(policy.repository))) return status;
  return hold.kind === 'pin' ? RUNNING : { ...status, hold: undefined };
}

function visiblePath<Path extends TracedPath>(path: Path, policy: App, scope: Scope): Path {
  const { stop, blocker } = path;
  const stages = path.stages.map((stage) => visibleStage(stage, scope));
  return {
    ...path,
    stages,
    stop: stages.find(({ name }) => name === stop?.name) ?? null,
    blocker: blocker && scope.sees(policy.repository) ? visiblePart(blocker, scope.sees) : null,
    status: visibleStatus(path.status, policy, scope),
    compareUrl: stop?.objects.every(scope.sees) ? path.compareUrl : null,
  };
}

function explainIncompleteMarkers(evaluated: EvaluatedCluster, policy: App): Text | null {
  const automations = findCandidateAutomations(evaluated.snapshot, policy);
  for (const automation of automations) {
    const { source, whyIncomplete } = markerLookupOf(evaluated, automation);
    if (!whyIncomplete) continue;
    return say`Tagtrail could not read all the markers in GitRepository ${nameOfSource(automation, source)}. ${whyIncomplete}`;
  }
  return automations.length === 0
    ? say`No automation uses this policy, so Tagtrail does not know which Git repository to search for markers.`
    : null;
}

/**
 * The status and traces of the caller's apps. A tag can pass through other namespaces on its way to the
 * pods, so the details that come from hidden namespaces are removed here.
 */
export class AppView {
  readonly #evaluated: EvaluatedCluster;
  readonly #scope: Scope;
  readonly #filter: FleetFilter;
  readonly #summaries: WeakMap<AppStatuses, AppSummary>;
  readonly #registry: RegistryView;

  constructor(
    evaluated: EvaluatedCluster,
    scope: Scope,
    fleetFilter: FleetFilter,
    registry: RegistryView,
  ) {
    this.#registry = registry;
    this.#filter = fleetFilter;
    this.#evaluated = evaluated;
    this.#scope = scope;
    this.#summaries =
      scope.seesWholeCluster && !isFiltering(fleetFilter) ? FULL_SUMMARIES : new WeakMap();
  }

  /** Returns the status from the engine's last evaluation, so that a list need not trace every app again. */
  statusOf(policy: App): AppSummary {
    const statuses = this.#evaluated.appStatuses.get(policy);
    if (!statuses) return this.currentStatusOf(policy);
    const summary = this.#summaries.get(statuses) ?? this.#summarise(policy, statuses);
    this.#summaries.set(statuses, summary);
    return summary;
  }

  /** Needs no trace, unlike the image in `statusOf`. */
  canonicalImageOf(policy: App): string {
    return canonicalImageOf(this.#evaluated.snapshot, policy);
  }

  /** Computes the status now, so that it agrees with a trace that is shown beside it. */
  currentStatusOf(policy: App): AppSummary {
    return this.#summarise(
      policy,
      this.#scope.seesWholeCluster
        ? traceRecently(this.#evaluated, policy).statuses
        : inRun(() => findStatuses(this.#evaluated, policy)),
    );
  }

  /** `tag` defaults to the tag that the policy has selected, or should have selected. */
  trace(policy: App, tag?: TraceTarget, fleetFilter = this.#filter): ShownTrace {
    if (!tag && this.#scope.seesWholeCluster) {
      const { trace, statuses } = traceRecently(this.#evaluated, policy);
      const { destinations } = statuses;
      if (this.#narrow(destinations, fleetFilter).length === destinations.length) return trace;
    }
    const shown = inRun(() =>
      toShownTrace(this.#evaluated, this.#trace(policy, tag, fleetFilter), this.#sees),
    );
    if (this.#scope.seesWholeCluster) return shown;
    const destinations = shown.destinations.map((each) => visiblePath(each, policy, this.#scope));
    const sourceCode = findVisibleSourceCode(this.#evaluated, this.#scope, policy);
    return { ...visiblePath(shown, policy, this.#scope), destinations, sourceCode };
  }

  /** Reports whether a tag has reached a stage in the filter's destinations, can still reach it, or is blocked. */
  predictWait(
    policy: App,
    tag: TraceTarget,
    goal: WaitGoal,
    fleetFilter: FleetFilter,
  ): (typeof WAIT_RESULTS)[number] {
    return inRun(() => predictWait(this.#evaluated, this.#trace(policy, tag, fleetFilter), goal));
  }

  /** Lists the last few tags that the policy selected, oldest first, with the commits that wrote each. */
  rolloutsOf(policy: App): { tag: string; commits: string[]; hasRun: boolean }[] {
    return (memoryOf(this.#evaluated, policy)?.rollouts ?? []).map((rollout) => ({
      tag: rollout.tag,
      commits: [rollout, ...Object.values(rollout.destinations ?? {})].flatMap(
        ({ commit }) => commit ?? [],
      ),
      hasRun: rollout.times.running !== undefined,
    }));
  }

  /** Lists the tags that are known to have failed, for this app or for another app that the caller may see. */
  failedTagsOf(policy: App): string[] {
    return inRun(() => findFailedTags(this.#evaluated, policy, this.#scope.sees));
  }

  /** Lists the policy's markers in Git. `whyIncomplete` explains why the list may be missing some. */
  markersOf(policy: App): { markers: PolicyMarker[]; whyIncomplete: string | null } {
    const whyIncomplete = explainIncompleteMarkers(this.#evaluated, policy);
    return {
      markers: markersFor(this.#evaluated, policy).markers,
      whyIncomplete: whyIncomplete && plain(this.#scope.text(whyIncomplete)),
    };
  }

  appsUsingImage(image: string): App[] {
    return policiesFollowing(this.#evaluated.snapshot, image, this.#scope.sees);
  }

  readonly #sees = ({ from }: Destination): boolean =>
    this.#scope.seesWholeCluster || from.every((namespace) => this.#scope.sees({ namespace }));

  /** Keeps the destinations that match a filter. An app that has none is shown whole. */
  #narrow<Each extends StatusAt>(all: Each[], fleetFilter: FleetFilter): Each[] {
    if (!isFiltering(fleetFilter)) return all;
    const matching = all.filter(
      ({ destination }) => this.#sees(destination) && matchesFilter(fleetFilter, [destination]),
    );
    return matching.length > 0 ? matching : all;
  }

  #trace(policy: App, tag: TraceTarget | undefined, fleetFilter: FleetFilter): Trace {
    if (tag && tag !== policy.selected?.tag) this.#registry.refresh(policy);
    const mayUseRegistry = this.#registry.mayTrace(policy);
    const trace = traceTag(this.#evaluated, policy, tag || undefined, mayUseRegistry);
    return narrowTrace(trace, this.#narrow(trace.destinations, fleetFilter));
  }

  #summarise(policy: App, { image, tag, destinations }: AppStatuses): AppSummary {
    const wanted = this.#narrow(destinations, this.#filter);
    return {
      image,
      tag,
      status:
        wanted.length > 0
          ? visibleStatus(worstOf(wanted).status, policy, this.#scope)
          : NOT_EVALUATED,
      destinations: wanted
        .filter(({ destination }) => this.#sees(destination))
        .map(({ destination, status }) => ({
          // An object that starts with a spread gets a hidden class of its own, and thousands of these are kept.
          status: visibleStatus(status, policy, this.#scope),
          ...labelOfDestination(destination),
        })),
    };
  }
}
