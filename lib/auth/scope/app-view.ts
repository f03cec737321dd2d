import { memoryOf } from '@/lib/analysis/context';
import type { TagRollout } from '@/lib/analysis/memory';
import { appStatusOf, type AppStatus } from '@/lib/analysis/trace/app-status';
import { predictWait, type WaitPrediction } from '@/lib/analysis/trace/arrival';
import { policiesFollowing } from '@/lib/analysis/trace/document';
import { findFailedTags } from '@/lib/analysis/trace/failed-tags';
import { markerLookupOf, nameOfSource } from '@/lib/analysis/trace/marker-lookup';
import { markersFor, type PolicyMarker } from '@/lib/analysis/trace/policy-markers';
import type { Stage, StageName } from '@/lib/analysis/trace/stage';
import { compareLinkOf, traceTag, type Trace } from '@/lib/analysis/trace/trace';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import { findCandidateAutomations } from '@/lib/model/links';
import type { App } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { inRun } from '@/lib/model/tracking/reads';
import { HIDDEN, plain, say, visiblePart, type Text } from '@/lib/text/spans';
import type { Scope } from './scope';

export type VisibleTrace = Trace & { compareUrl: string | null };

function visibleStage(stage: Stage, scope: Scope): Stage {
  const { name, state, at, tagFrom, detail, ...rest } = stage;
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
  return { ...rest, name, state, at, tag, detail: visiblePart(detail, scope.sees) ?? HIDDEN };
}

function visibleTrace(snapshot: Snapshot, trace: Trace, scope: Scope): VisibleTrace {
  const { policy, stop, blocker } = trace;
  const compareUrl = stop?.objects.every(scope.sees) ? compareLinkOf(snapshot, trace) : null;
  if (scope.seesWholeCluster) return { ...trace, compareUrl };

  const stages = trace.stages.map((stage) => visibleStage(stage, scope));
  return {
    ...trace,
    stages,
    stop: stages.find(({ name }) => name === stop?.name) ?? null,
    blocker: blocker && scope.sees(policy.repository) ? visiblePart(blocker, scope.sees) : null,
    compareUrl,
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

  constructor(evaluated: EvaluatedCluster, scope: Scope) {
    this.#evaluated = evaluated;
    this.#scope = scope;
  }

  /** Returns the status from the engine's last evaluation, so that a list need not trace every app again. */
  statusOf(policy: App): AppStatus {
    return this.#evaluated.appStatuses.get(policy) ?? this.currentStatusOf(policy);
  }

  /** Computes the status now, so that it agrees with a trace that is shown beside it. */
  currentStatusOf(policy: App): AppStatus {
    return appStatusOf(this.#evaluated, policy);
  }

  /** `tag` defaults to the tag that the policy has selected, or should have selected. */
  trace(policy: App, tag?: string): VisibleTrace {
    const trace = inRun(() => traceTag(this.#evaluated, policy, tag || undefined));
    return visibleTrace(this.#evaluated.snapshot, trace, this.#scope);
  }

  /** Reports whether a tag has reached a stage, can still reach it, or is blocked. */
  predictWait(policy: App, tag: string, stage: StageName): WaitPrediction {
    return inRun(() => predictWait(this.#evaluated, traceTag(this.#evaluated, policy, tag), stage));
  }

  /** Lists the last few tags that the policy selected, oldest first. */
  rolloutsOf(policy: App): (Pick<TagRollout, 'tag' | 'commit'> & { hasRun: boolean })[] {
    return (memoryOf(this.#evaluated, policy)?.rollouts ?? []).map(({ tag, commit, times }) => ({
      tag,
      commit,
      hasRun: times.running !== undefined,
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
}
