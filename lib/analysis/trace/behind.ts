import { isWithin } from '@/lib/model/folders';
import { dataOf, nameOf } from '@/lib/model/mentions';
import type { Automation, HelmRelease, Kustomization } from '@/lib/model/objects';
import { hasPassed } from '@/lib/model/snapshot';
import { copiesInto } from '@/lib/model/source-chain';
import { say, type Text } from '@/lib/text/spans';
import { formatDuration, latest, MINUTE } from '@/lib/text/time';
import type { Consumer } from './consumer';
import { applyWaitDeadline } from './deadline';
import { markerLookupOf, formatFileLine } from './marker-lookup';
import { overridingLine } from './overrides';
import { markerText, workingMarkersOf } from './policy-markers';
import { STAGE_GRACE, isSameImage, WATCH_LAG_GRACE, step, type Step } from './stage';
import { specHasImage, tagIn, type TraceInput } from './trace-input';

// Builds the `running` stage for a workload whose spec still has a different tag, and explains why it does.

/**
 * `isApplied` is true if the workload's Kustomization is known to have applied a revision that contains the
 * tag.
 */
export type WorkloadUpdate = {
  automation: Automation | null;
  since: number | null;
  isApplied: boolean;
};

type Reason = Pick<Step, 'advice' | 'location' | 'toReconcile'> & { because: Text };

/**
 * Finds the Kustomization or HelmRelease that reads the tag from a marked ConfigMap or Secret, if it has not
 * reconciled since that ConfigMap or Secret was updated.
 */
function findStaleConfigReader(
  { context, policy }: TraceInput,
  { kustomization, release }: Consumer,
  since: number | null,
): [Kustomization | HelmRelease, string] | null {
  for (const {
    marker: { object },
    appliers,
  } of workingMarkersOf(context, policy)) {
    const reader = [release, kustomization].find(
      (each) =>
        object &&
        /^(ConfigMap|Secret)$/.test(object.kind) &&
        each?.variableSources.includes(object.name),
    );
    if (!reader || !object) continue;
    const [ranAt, arrivedAt] = [reader.ready?.changedAt ?? 0, since ?? 0];
    const isAfterWriter = appliers.every(
      (each) => each === reader || (each.ready?.changedAt ?? 0) < ranAt,
    );
    const hasRun =
      ranAt > arrivedAt + MINUTE && (isAfterWriter || ranAt > arrivedAt + (reader.interval ?? 0));
    // A HelmRelease's Ready time does not change when a run changes nothing. So assume that the release has
    // run once two intervals have passed.
    const isOverdue =
      hasPassed(context.snapshot, arrivedAt + 2 * (reader.interval ?? 0) + STAGE_GRACE) &&
      reader.kind === 'HelmRelease';
    if (!hasRun && !isOverdue) return [reader, `${object.kind} ${object.name}`];
  }
  return null;
}

function findOverrideReason(
  { context, policy, wanted }: TraceInput,
  consumer: Consumer,
  automation: Automation | null,
): Reason | null {
  const { kustomization, workload, via, release } = consumer;
  const image = consumer.images.find((each) => isSameImage(each, wanted) === false);
  if (workload.isIgnoredByFlux)
    return {
      because: say`An annotation or label on it tells Flux not to update it.`,
      advice: say`Remove kustomize.toolkit.fluxcd.io/reconcile or kustomize.toolkit.fluxcd.io/ssa from the workload's annotations and labels.`,
      toReconcile: kustomization,
    };
  const index = automation && markerLookupOf(context, automation).index;
  const line = index && image && overridingLine(index, consumer, image);
  const marker = dataOf(policy, markerText(policy, line && /[:@]/.test(line.value) ? '' : ':tag'));
  const remedy = say`Remove the setting that overrides the tag, or add the comment ${marker} to the end of its line so that Flux updates it.`;
  if (
    kustomization?.images.some(
      (each) => image && each.name === image.name && isSameImage(each, image),
    )
  )
    return {
      because: say`The spec.images of ${nameOf(kustomization)}${line ? say`, at ${dataOf(policy, formatFileLine(line))},` : ''} overrides the marked line.`,
      advice: remedy,
      location: line ?? undefined,
    };
  if (line)
    return {
      because: say`The line at ${dataOf(policy, formatFileLine(line))} sets that, and overrides the marked one.`,
      advice: remedy,
      location: line,
    };

  const markers = workingMarkersOf(context, policy).map((each) => each.marker);
  const [generator, artifact] = via.slice(-2);
  if (
    markers[0] &&
    generator?.kind === 'ArtifactGenerator' &&
    artifact?.kind === 'ExternalArtifact'
  ) {
    const copies = copiesInto(generator, artifact);
    if (!markers.some(({ file }) => copies.some(({ from }) => isWithin(file, from))))
      return {
        because: say`${nameOf(generator)} does not copy the marked file, ${dataOf(policy, markers[0].file)}.`,
        advice: say`Add the marked file to the ArtifactGenerator's spec.artifacts[].copy, or move the marker to a file that the generator already copies.`,
        location: markers[0],
      };
  }
  return release?.needsVersionBump
    ? {
        because: say`Its chart lies in Git, and is packaged again only when its version changes.`,
        advice: say`Set spec.chart.spec.reconcileStrategy to Revision on ${nameOf(release)}.`,
      }
    : null;
}

/** Returns how long to wait after an apply before an unchanged workload counts as a fault. */
function allowanceFor({ workload, release }: Consumer, hasReason: boolean): number {
  const isDirect =
    (workload.owner ?? workload.release ?? workload.resourceSet) !== null && !workload.controlledBy;
  const valuesDelay = release?.variableSources.length ? (release.interval ?? 0) : 0;
  // Allow more time if a chart in Git has to be packaged first, or if an operator updates the workload.
  const isSlow = !isDirect || release?.chart.source.kind === 'GitRepository' || valuesDelay > 0;
  return isSlow && !hasReason ? STAGE_GRACE + valuesDelay : WATCH_LAG_GRACE;
}

export function outdatedWorkloadStep(
  input: TraceInput,
  consumer: Consumer,
  { automation, since, isApplied }: WorkloadUpdate,
): Step {
  const { context, policy, wanted, rollout, consumers } = input;
  const { workload, kustomization, release } = consumer;
  const tag = tagIn(consumer, wanted);
  const currentTagText = say`${nameOf(workload)} still has ${dataOf(workload, tag)}.`;
  const clock = { kind: workload.type, namespace: workload.namespace };
  // The Ready condition's time also changes on later runs. Use it as the apply time only if it is soon after
  // the fetch.
  const readyAt = latest([kustomization, release].map((each) => each?.ready?.changedAt));
  const appliedAt = latest([
    since,
    rollout?.times.applied ?? ((readyAt ?? Infinity) < (since ?? 0) + STAGE_GRACE ? readyAt : null),
  ]);
  const waiting = step('waiting', appliedAt, currentTagText, { objects: [workload], tag });
  if (!isApplied)
    return applyWaitDeadline(input, waiting, {
      clock,
      allowance: STAGE_GRACE,
      cause: 'workload-behind',
    });

  const [reader, variables] = findStaleConfigReader(input, consumer, since) ?? [];
  if (reader) {
    const detail = say`${currentTagText} ${nameOf(reader)} takes the tag from ${dataOf(policy, variables ?? '')}, and has not run since that changed.`;
    const more = {
      detail,
      toReconcile: reader,
      isMinor: (reader.interval ?? Infinity) <= STAGE_GRACE,
      advice: say`Reconcile ${nameOf(reader)}, or wait up to ${formatDuration(reader.interval ?? 0)} for its next run. In Flux 2.7 or later, add the label reconcile.fluxcd.io/watch: Enabled to the ConfigMap, so that Flux applies each change immediately.`,
    };
    return applyWaitDeadline(
      input,
      { ...waiting, ...more },
      { clock, allowance: WATCH_LAG_GRACE, cause: 'awaiting-reapply', isCertain: true },
    );
  }
  const { because, ...reason }: Partial<Reason> =
    findOverrideReason(input, consumer, automation) ?? {};
  // The workload may be pinned on purpose. For example, staging has a marker, while production has none and
  // is promoted by hand.
  const mayBePinned =
    !because &&
    kustomization !== null &&
    !workingMarkersOf(context, policy).some(({ appliers }) => appliers.includes(kustomization)) &&
    consumers.some((each) => each.kustomization !== kustomization && specHasImage(each, wanted));
  return applyWaitDeadline(
    input,
    { ...waiting, ...reason, isMinor: mayBePinned },
    {
      clock,
      allowance: mayBePinned ? STAGE_GRACE : allowanceFor(consumer, reason.location !== undefined),
      cause: 'workload-behind',
      detail: because ? say`${currentTagText} ${because}` : currentTagText,
      isCertain: reason.location !== undefined,
    },
  );
}
