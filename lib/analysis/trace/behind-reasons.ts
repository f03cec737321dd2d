// Explains why a workload's spec still has another tag, although Flux has applied the commit.
import { withCaution } from '@/lib/analysis/changes/certainty';
import { markLines } from '@/lib/analysis/changes/marker-changes';
import {
  packageEveryRevision,
  stopIgnoring,
  undoOverride,
} from '@/lib/analysis/changes/wiring-changes';
import type { Consumer } from '@/lib/analysis/destinations/consumer';
import { formatFileLine, markerLookupOf } from '@/lib/analysis/destinations/marker-lookup';
import {
  findLineSettingTag,
  isSetInSpec,
  type SettingLine,
} from '@/lib/analysis/destinations/overrides';
import { markerText } from '@/lib/analysis/destinations/policy-markers';
import { isInChart, precedenceOf } from '@/lib/analysis/destinations/reach';
import { command } from '@/lib/model/commands';
import { isWithin, showFolder } from '@/lib/model/folders';
import { copiesInto, findExclusion, isUnderCopy } from '@/lib/model/generator-copies';
import { dataOf, nameOf, subjectOf } from '@/lib/model/mentions';
import type { Automation, HelmRelease, Kustomization } from '@/lib/model/objects';
import { find, hasPassed, type Snapshot } from '@/lib/model/snapshot';
import { latestArtifactOf, resolveSourceChain } from '@/lib/model/source-chain';
import { say, type Text } from '@/lib/text/spans';
import { formatDuration, MINUTE } from '@/lib/text/time';
import { listOf, ownWords } from '@/lib/text/words';
import type { Deadline } from './deadline';
import { findOnlyValueWithTag, findValueWithTag } from './helm';
import { isSameCommit, isSameImage, STAGE_GRACE, WATCH_LAG_GRACE } from './stage';
import { readMarkedLines, specHasImage, type DestinationInput } from './trace-input';

/** `since` is the latest time at which the commit could have been fetched. */
export type WorkloadUpdate = { automation: Automation | null; since: number | null };

/** `evidenceAt` is when the reason came about, if that may be later than the commit. */
export type Reason = Omit<Deadline, 'clock'> & { because?: Text; evidenceAt?: number | null };
type Explainer = (
  input: DestinationInput,
  consumer: Consumer,
  update: WorkloadUpdate,
) => Reason | null;

/** An annotation that is added in Git never reaches the live object, because Flux obeys it first. */
const ignoredWorkload: Explainer = ({ policy, destination }, { workload, kustomization }) => {
  const location = destination.lines.find(({ marker }) => marker.object?.ignoreSettings)?.marker;
  const settings = location?.object?.ignoreSettings ?? workload.ignoreSettings;
  if (!settings) return null;
  const keys = settings.map(({ key }) => key);
  // Only Flux's own keys and values get this far, so any user may see them.
  const described = ownWords(
    listOf(settings.map(({ type, key, value }) => `the ${type} ${key}: ${value}`)),
  );
  const file = location && dataOf(policy, location.file);
  return {
    cause: 'workload-behind',
    title: 'Flux is told not to update the workload',
    because: say`Flux does not apply changes to it, because ${file ? say`its manifest in ${file}` : 'it'} has ${described}.`,
    advice: file
      ? say`Remove ${described} from ${file}. If the object in the cluster has the same annotation, also remove that one with kubectl.`
      : say`Use kubectl to remove ${described} from the workload. If the workload's manifest in Git has the same line, remove that line too.`,
    location,
    change:
      location?.object?.kind === subjectOf(workload).kind
        ? stopIgnoring(workload, keys)
        : undefined,
    toReconcile: location ? null : kustomization,
  };
};

/** The release has the old tag in one value and the new tag in another, so the marker is on the wrong value. */
const wrongValue: Explainer = (input, consumer, { automation }) => {
  const { context, policy, wanted, destination } = input;
  const {
    release,
    images: [image],
  } = consumer;
  const [marked, used] = [wanted.tag, image?.tag ?? ''].map((tag) =>
    findValueWithTag(release, tag),
  );
  if (!release || !image || !marked || !used || used.path.startsWith('postRenderers.')) return null;
  const index = automation && markerLookupOf(context, automation).index;
  const line = index && findLineSettingTag(index, consumer, image);
  // If no line in Git has the old tag any more, the release is only waiting for the next apply.
  if (index && destination.lines.length > 0 && !line) return null;
  const [unusedPath, usedPath] = [dataOf(release, marked.path), dataOf(release, used.path)];
  return {
    cause: 'value-unused',
    evidenceAt: release.release?.at,
    because: say`Flux updates the value ${unusedPath} of ${nameOf(release)}, but this image takes its tag from ${usedPath}, which has no marker.`,
    location: line ?? undefined,
    advice: say`Add ${dataOf(policy, markerText(policy, /[:@]/.test(used.value) ? '' : ':tag'))} to the end of the line that sets ${usedPath}${line ? say`, at ${dataOf(policy, formatFileLine(line))}` : ''}. If nothing else reads ${unusedPath}, remove that value.`,
    change: line ? markLines(context, policy, [line], [release]) : undefined,
    toReconcile: null,
  };
};

const abandonedWorkload: Explainer = (_, { workload, release, kustomization }) => {
  const applied = release ?? workload;
  const [prefix, suffix] = [`${applied.namespace}_${applied.name}_`, `_${subjectOf(applied).kind}`];
  const isTracked =
    /^(Deployment|StatefulSet|DaemonSet|CronJob|HelmRelease)$/.test(subjectOf(applied).kind) &&
    !workload.controlledBy;
  if (!kustomization?.appliedWorkloads || !isTracked) return null;
  if (kustomization.appliedWorkloads.some((id) => id.startsWith(prefix) && id.endsWith(suffix)))
    return null;
  return {
    cause: 'workload-behind',
    because: say`${nameOf(applied)} is no longer among the objects that ${nameOf(kustomization)} applies, so Flux does not update it. It was left in the cluster because it was not pruned.`,
    advice: say`Add its manifest back to the files under ${dataOf(kustomization, showFolder(kustomization.folder))}. If it was renamed or removed on purpose, delete it from the cluster.`,
    toReconcile: null,
  };
};

const manualEdit: Explainer = (
  { context: { snapshot } },
  { workload, images, release, kustomization },
) => {
  const edit = workload.editedImages?.find(({ image }) => image === images[0]?.name);
  if (!edit) return null;
  const because = say`The image was changed directly in the cluster, by ${dataOf(workload, edit.by)}, and not through Git.`;
  const toKeep = say`To keep the other tag instead, pin the policy to that tag.`;
  return {
    cause: 'changed-by-hand',
    evidenceAt: edit.at,
    because: release
      ? say`${because} Helm does not undo such a change until its next upgrade.`
      : because,
    advice: release
      ? say`Force a Helm upgrade to deploy the tag from Git. ${toKeep} To have Flux undo such changes by itself, set spec.driftDetection.mode to enabled on the HelmRelease.`
      : say`Reconcile the Kustomization to deploy the tag from Git. ${toKeep} If a tool made the change, stop it from updating this workload.`,
    toReconcile: release ? null : kustomization,
    command: release
      ? dataOf(
          release,
          command(
            snapshot,
            'flux',
            'reconcile',
            'helmrelease',
            release.name,
            '-n',
            release.namespace,
            '--force',
          ),
        )
      : undefined,
  };
};

function hasRunSince(
  { context }: DestinationInput,
  reader: Kustomization | HelmRelease,
  appliers: Kustomization[],
  arrivedAt: number,
): boolean {
  const [ranAt, interval] = [reader.ready?.changedAt ?? 0, reader.interval ?? 0];
  const isAfterWriter = appliers.every(
    (each) => each === reader || (each.ready?.changedAt ?? 0) < ranAt,
  );
  // A HelmRelease's Ready time does not change when a run changes nothing. So assume that the release has
  // run once two intervals have passed.
  return (
    (ranAt > arrivedAt + MINUTE && (isAfterWriter || ranAt > arrivedAt + interval)) ||
    (reader.kind === 'HelmRelease' &&
      hasPassed(context.snapshot, arrivedAt + 2 * interval + STAGE_GRACE))
  );
}

/** Flux does not report which version of a ConfigMap it has read, so this can only compare times. */
const unreadConfig: Explainer = (input, { kustomization, release }, { since }) => {
  for (const {
    marker: { object },
    appliers,
  } of input.destination.lines) {
    if (!object || !/^(ConfigMap|Secret)$/.test(object.kind)) continue;
    const reader = [release, kustomization].find((each) =>
      each?.variableSources.includes(object.name),
    );
    if (!reader || hasRunSince(input, reader, appliers, since ?? 0)) continue;
    return {
      cause: 'awaiting-reapply',
      because: say`${nameOf(reader)} takes the tag from ${dataOf(input.policy, `${object.kind} ${object.name}`)}, and has not run since that changed.`,
      toReconcile: reader,
      isMinor: (reader.interval ?? Infinity) <= STAGE_GRACE,
      advice: say`Reconcile ${nameOf(reader)}, or wait up to ${formatDuration(reader.interval ?? 0)} for its next run. In Flux 2.7 or later, add the label reconcile.fluxcd.io/watch: Enabled to the ConfigMap, so that Flux applies each change immediately.`,
    };
  }
  return null;
};

/** Finds the Kustomization that applies this Kustomization's own manifest, if it is about to apply a newer commit. */
function findApplierCatchingUp(snapshot: Snapshot, { owner }: Kustomization): Kustomization | null {
  const applier = owner && find(snapshot, 'Kustomization', owner);
  const newest = applier && latestArtifactOf(resolveSourceChain(snapshot, applier));
  if (!newest?.at || hasPassed(snapshot, newest.at + STAGE_GRACE)) return null;
  return applier && !isSameCommit(applier.appliedCommit, newest.commit) ? applier : null;
}

const overridingLine: Explainer = (
  { context, policy, wanted, destination },
  consumer,
  { automation },
) => {
  const { kustomization } = consumer;
  const image = consumer.images.find((each) => isSameImage(each, wanted) === false);
  if (!image || findOnlyValueWithTag(consumer, wanted.tag)) return null;
  const index = automation && markerLookupOf(context, automation).index;
  const [marked] = destination.lines.map(({ marker }) => formatFileLine(marker));
  const found = index && findLineSettingTag(index, consumer, image);
  const inSpec = kustomization && isSetInSpec(kustomization, image);
  const canOverride = ({ file }: SettingLine): boolean =>
    // An images entry does not change Helm values, so the order of kustomize does not apply to them.
    inSpec ||
    consumer.release !== null ||
    destination.lines.every(
      ({ marker }) => precedenceOf(file, consumer) >= precedenceOf(marker.file, consumer),
    );
  const line = found && formatFileLine(found) !== marked && canOverride(found) ? found : undefined;
  const canBeMarked =
    line && destination.automations.some(({ folder }) => isWithin(line.file, folder));
  const field = kustomization?.patchedTags.includes(image.tag) ? 'spec.patches' : 'spec.images';
  const marker = dataOf(policy, markerText(policy, line && /[:@]/.test(line.value) ? '' : ':tag'));
  const place = line && dataOf(policy, formatFileLine(line));
  const markedLine: Text = marked
    ? say`the marked line at ${dataOf(policy, marked)}`
    : say`the marked line`;
  const because = inSpec
    ? say`The ${field} of ${nameOf(kustomization)}${place ? say`, at ${place},` : ''} overrides ${markedLine}.`
    : place && say`The line at ${place} sets the old tag, and overrides ${markedLine}.`;
  if (!because) return null;
  const applier = inSpec && !found && findApplierCatchingUp(context.snapshot, kustomization);
  if (applier)
    return {
      cause: 'awaiting-reapply',
      allowance: STAGE_GRACE,
      because: say`${because} Tagtrail did not find that override in Git, so a new commit may have removed it. ${nameOf(applier)}, which deploys ${nameOf(kustomization)}, has not applied the newest commit yet.`,
      advice: say`Wait for ${nameOf(applier)} to apply the commit, or reconcile it now.`,
      toReconcile: applier,
    };
  const setting: Text = inSpec
    ? say`the entry in ${field} that sets the tag ${dataOf(kustomization, image.tag)}`
    : say`the setting that overrides the tag`;
  return {
    cause: 'workload-behind',
    title: 'Another setting overrides the new tag',
    because,
    location: line,
    advice: say`Remove ${setting}${place ? say`, at ${place}` : ''}${canBeMarked ? say`, or end its line with the comment ${marker} so that Flux updates it` : ''}.`,
    change: undoOverride(context, destination, line),
    toReconcile: null,
  };
};

const unusedValue: Explainer = ({ policy, wanted, destination }, consumer) => {
  const { release } = consumer;
  const value = findOnlyValueWithTag(consumer, wanted.tag);
  if (!release || !value) return null;
  const location = destination.lines[0]?.marker;
  const path = dataOf(release, value.path);
  const chart = dataOf(
    release,
    [release.chart.name || release.chart.source.name, release.release?.chartVersion ?? []]
      .flat()
      .join(' '),
  );
  return {
    cause: 'value-unused',
    evidenceAt: release.release?.at,
    because: say`${nameOf(release)} has the new tag in its values, under the key ${path}, and Helm has upgraded the release with it. The chart (${chart}) does not read that key for this image.`,
    location,
    advice: say`Find which key the chart's templates read the image tag from. Use that key instead of ${path}${location ? say` at ${dataOf(policy, formatFileLine(location))}` : ''}, and move the $imagepolicy comment with the tag. Other HelmReleases that set ${path} for this chart need the same change, or their next tags will be ignored too. Alternatively, change the chart to read ${path}.`,
    toReconcile: null,
  };
};

const unpackagedChart: Explainer = ({ policy, destination: { lines } }, { release }) => {
  const location = lines.find(({ marker }) => isInChart(marker, release))?.marker;
  if (!release?.needsVersionBump || (!location && lines.length > 0)) return null;
  return {
    cause: 'chart-not-packaged',
    // Without markers, it is only likely that the tag is set inside the chart.
    allowance: location ? undefined : STAGE_GRACE,
    because: location
      ? say`The marked line at ${dataOf(policy, formatFileLine(location))} is part of the Helm chart, and Flux packages that chart again only when the version in its Chart.yaml changes.`
      : say`The tag is not in the HelmRelease's values. If it is set inside the chart, Flux packages that chart again only when the version in its Chart.yaml changes.`,
    location,
    advice: say`Set spec.chart.spec.reconcileStrategy to Revision on ${nameOf(release)}.`,
    change: withCaution(packageEveryRevision(release), !location && 'guess'),
    toReconcile: null,
  };
};

const uncopiedFile: Explainer = ({ policy, destination }) => {
  const [generator, artifact] = destination.delivery.via.slice(-2);
  const markers = destination.lines.map(({ marker }) => marker);
  const [location] = markers;
  if (!location || generator?.kind !== 'ArtifactGenerator' || artifact?.kind !== 'ExternalArtifact')
    return null;
  const copies = copiesInto(generator, artifact);
  const exclusions = markers.flatMap(({ file }) =>
    copies.filter((copy) => isUnderCopy(file, copy)).map((copy) => findExclusion(file, copy)),
  );
  if (exclusions.includes(undefined)) return null;
  const [exclusion] = exclusions;
  return {
    cause: 'workload-behind',
    because: say`${nameOf(generator)} does not copy the marked file, ${dataOf(policy, location.file)}.`,
    advice: exclusion
      ? say`Remove the pattern ${dataOf(generator, exclusion)} from exclude in the ArtifactGenerator's spec.artifacts[].copy, or narrow it so that it does not match the marked file.`
      : say`Add the marked file to the ArtifactGenerator's spec.artifacts[].copy, or move the marker to a file that the generator already copies.`,
    location,
  };
};

/** Each looks for evidence of one reason. The first that finds any gives the diagnosis. */
const EXPLAINERS = [
  ignoredWorkload,
  abandonedWorkload,
  manualEdit,
  unreadConfig,
  wrongValue,
  overridingLine,
  unusedValue,
  unpackagedChart,
  uncopiedFile,
];

export function findReason(
  input: DestinationInput,
  consumer: Consumer,
  update: WorkloadUpdate,
): Reason | null {
  return EXPLAINERS.reduce<Reason | null>(
    (found, explain) => found ?? explain(input, consumer, update),
    null,
  );
}

/** The diagnosis when nothing that Tagtrail has read gives a reason. It suggests only what is still unknown. */
export function describeUnknownReason(input: DestinationInput, consumer: Consumer): Reason {
  const { policy, wanted, consumers, rollout } = input;
  const { workload, release, kustomization } = consumer;
  const marker = readMarkedLines(input).current;
  // Without markers, a workload that is behind all the others may be promoted by hand.
  const mayBeManual =
    !marker &&
    kustomization !== null &&
    consumers.some((each) => each.kustomization !== kustomization && specHasImage(each, wanted));
  const isDirect =
    (workload.owner ?? workload.release ?? workload.resourceSet) !== null && !workload.controlledBy;
  const valuesDelay = release?.variableSources.length ? (release.interval ?? 0) : 0;
  const isInReleaseFile = marker?.object?.kind === 'HelmRelease';
  // Allow more time if a chart in Git has to be packaged first, or if an operator updates the workload.
  const isSlow =
    mayBeManual ||
    !isDirect ||
    (!isInReleaseFile && (valuesDelay > 0 || release?.chart.source.kind === 'GitRepository'));
  const place = marker && dataOf(policy, formatFileLine(marker));
  return {
    cause: 'workload-behind',
    // If the workload had the tag before, Flux gets time to undo whatever changed it.
    allowance: isSlow
      ? STAGE_GRACE + valuesDelay
      : rollout?.isOver || rollout?.isRepeat
        ? WATCH_LAG_GRACE
        : undefined,
    isMinor: mayBeManual,
    location: marker,
    because:
      place &&
      (release && isInReleaseFile
        ? say`The marked line at ${place} has the new tag, but the values of ${nameOf(release)} do not.`
        : say`The marked line at ${place} has the new tag, but it does not reach this workload.`),
    advice: place
      ? say`Build the Kustomization with flux build kustomization, and look for a patch, a replacement or a variable that changes the image. If ${place} is in a patch, make sure that the patch's target matches the object. If the build has the new tag, look in it for the annotation kustomize.toolkit.fluxcd.io/ssa or kustomize.toolkit.fluxcd.io/reconcile.`
      : policy.kind === 'ImagePolicy'
        ? say`Make sure that the line that sets this workload's image has a marker, and that no overlay, patch or Helm value overrides that line.`
        : say`Make sure that the ResourceSet's template uses << inputs.tag >> as this workload's image tag.`,
  };
}
