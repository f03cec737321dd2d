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

// What a caller may know of their apps, whose tags can pass through other namespaces.

export type VisibleTrace = Trace & { compareUrl: string | null };

export type AppView = {
  /** As the engine last judged it, which saves tracing thousands of apps to list fifty. */
  statusOf(policy: App): AppStatus;
  /** As it is this moment, to go with a trace. */
  currentStatusOf(policy: App): AppStatus;
  /** `tag` defaults to the one that the policy has selected, or should have. */
  trace(policy: App, tag?: string): VisibleTrace;
  /** Whether a tag has reached a stage, or still may. */
  predictWait(policy: App, tag: string, stage: StageName): WaitPrediction;
  /** The policy's last few tags, oldest first. */
  rolloutsOf(policy: App): (Pick<TagRollout, 'tag' | 'commit'> & { hasRun: boolean })[];
  /** The tags that are known to have failed, for this app or for another that the caller may see. */
  failedTagsOf(policy: App): string[];
  /** `doubt` says why there may be more markers than these. */
  markersOf(policy: App): { markers: PolicyMarker[]; whyIncomplete: string | null };
  appsUsingImage(image: string): App[];
};

function visibleStage(stage: Stage, scope: Scope): Stage {
  const { name, state, at, tagFrom, detail, ...rest } = stage;
  const objects = stage.objects.filter(scope.sees);
  if (objects.length < stage.objects.length)
    return {
      name,
      state,
      at,
      objects,
      detail: say`This happens in a namespace that you may not see.`,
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
    return say`GitRepository ${nameOfSource(automation, source)} cannot show them all. ${whyIncomplete}`;
  }
  return automations.length === 0
    ? say`No automation uses this policy, so it is not known which repository to search.`
    : null;
}

export function createAppView(evaluated: EvaluatedCluster, scope: Scope): AppView {
  const { snapshot, appStatuses } = evaluated;
  const currentStatusOf = (policy: App): AppStatus => appStatusOf(evaluated, policy);
  return {
    statusOf: (policy) => appStatuses.get(policy) ?? currentStatusOf(policy),
    currentStatusOf,
    trace: (policy, tag) =>
      visibleTrace(
        snapshot,
        inRun(() => traceTag(evaluated, policy, tag || undefined)),
        scope,
      ),
    predictWait: (policy, tag, stage) =>
      inRun(() => predictWait(evaluated, traceTag(evaluated, policy, tag), stage)),
    rolloutsOf: (policy) =>
      (memoryOf(evaluated, policy)?.rollouts ?? []).map(({ tag, commit, times }) => ({
        tag,
        commit,
        hasRun: times.running !== undefined,
      })),
    failedTagsOf: (policy) => inRun(() => findFailedTags(evaluated, policy, scope.sees)),
    markersOf(policy) {
      const whyIncomplete = explainIncompleteMarkers(evaluated, policy);
      return {
        markers: markersFor(evaluated, policy).markers,
        whyIncomplete: whyIncomplete && plain(scope.text(whyIncomplete)),
      };
    },
    appsUsingImage: (image) => policiesFollowing(snapshot, image, scope.sees),
  };
}
