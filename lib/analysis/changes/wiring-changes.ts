// Builds the changes that connect a policy to a workload which its tags do not reach.
import { uniq, uniqBy } from 'es-toolkit';
import { editOf } from '@/lib/analysis/advice/advice';
import type { Context } from '@/lib/analysis/context';
import { appsOnImage } from '@/lib/analysis/destinations/consumers';
import type { Destination, WiringFault } from '@/lib/analysis/destinations/destination';
import { destinationsOf } from '@/lib/analysis/destinations/destinations';
import { formatFileLine, markerLookupOf } from '@/lib/analysis/destinations/marker-lookup';
import { findLineSettingTag, type SettingLine } from '@/lib/analysis/destinations/overrides';
import { markersFor } from '@/lib/analysis/destinations/policy-markers';
import { isKustomizeFile } from '@/lib/analysis/markers/inclusions';
import type { Marker } from '@/lib/analysis/markers/marker';
import { canonicalImageOf } from '@/lib/analysis/trace/choice';
import type { Subject } from '@/lib/model/finding';
import { relativePath } from '@/lib/model/folders';
import { findCandidateAutomations } from '@/lib/model/links';
import { subjectOf } from '@/lib/model/mentions';
import { keyOf, type App, type HelmRelease } from '@/lib/model/objects';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import type { FixChange } from '@/lib/model/rich-finding';
import type { DeployTarget } from '@/lib/model/workloads';
import { nameOtherEnvironments, withCaution } from './certainty';
import { findWriter, linesOf, markLines, removeOverride, type FileEdit } from './marker-changes';

function listWorkloads(destinations: readonly Destination[]): Subject[] {
  return destinations.flatMap(({ consumer, rendered }) =>
    consumer ? subjectOf(consumer.workload) : (rendered?.object ?? []),
  );
}

function findSettingLine(context: Context, destination: Destination): SettingLine | null {
  const { app, consumer, rendered, delivery } = destination;
  const [workload, image] = [
    rendered?.object ?? consumer?.workload,
    rendered?.image ?? consumer?.images[0],
  ];
  if (!workload || !image) return null;
  const isBuilt = rendered && (({ file }: SettingLine) => rendered.build.files.has(file));
  for (const automation of findCandidateAutomations(context.snapshot, app)) {
    const { index } = markerLookupOf(context, automation);
    const line = index && findLineSettingTag(index, { ...delivery, workload }, image, isBuilt);
    if (line && findWriter(context, app, line.file)) return line;
  }
  return null;
}

/** Marks the lines that set the tag of the workloads of a policy that has no marker. */
export function addMissingMarkers(context: Context, app: App): FixChange | undefined {
  const found = destinationsOf(context, app).flatMap((destination) => {
    const line = findSettingLine(context, destination);
    return line && !line.hasMarker ? [{ destination, line }] : [];
  });
  const own = found.filter(
    ({ destination }) => !nameOtherEnvironments(keyOf(app), destination.environment),
  );
  // A later environment may be promoted by hand, so only the first one gets a marker.
  const environment = own[0]?.destination.environment;
  const chosen = own.filter(({ destination }) => destination.environment === environment);
  const lines = uniqBy(
    chosen.map(({ line }) => line),
    formatFileLine,
  );
  const isShared = found.some((each) => !chosen.includes(each) && lines.includes(each.line));
  const hasRival = appsOnImage(context.snapshot, canonicalImageOf(context.snapshot, app)).some(
    (other) =>
      other !== app &&
      other.namespace === app.namespace &&
      !nameOtherEnvironments(other.name, environment ?? '') &&
      markersFor(context, other).markers.length === 0,
  );
  const isCommentedOut = context.files?.commentedOut.some(
    ({ policy }) => keyOf(policy) === keyOf(app),
  );
  const change = markLines(
    context,
    app,
    lines,
    listWorkloads(found.map((each) => each.destination)),
  );
  return (
    change &&
    withCaution(
      change,
      (isCommentedOut || isShared) && 'held-back',
      (hasRival || lines.length > 1) && 'guess',
    )
  );
}

/** Whether a destination comes after every environment that gets the app's tags, and so may be promoted by hand. */
function isLastInPromotion(context: Context, destination: Destination): boolean {
  const all = destinationsOf(context, destination.app);
  const environments = uniq(all.map(({ environment }) => environment));
  const position = ({ environment }: Destination): number => environments.indexOf(environment);
  return !all.some((each) => each.lines.length > 0 && position(each) >= position(destination));
}

/** Whether the build already has the object in a marked file, which must then be a patch. Null if it is not known. */
function isPatch(
  { object }: Marker,
  { rendered, delivery, consumer }: Destination,
): boolean | null {
  const applied =
    delivery.release ?? rendered?.object ?? (consumer && subjectOf(consumer.workload));
  if (!object) return null;
  if (!applied || applied.kind !== object.kind || !applied.name.includes(object.name)) return false;
  const inventory = rendered ? null : delivery.kustomization?.appliedWorkloads;
  // A workload stays in the cluster after its file is dropped, unless it is pruned.
  return (
    inventory?.some(
      (id) =>
        id.startsWith(`${applied.namespace}_${applied.name}_`) && id.endsWith(`_${applied.kind}`),
    ) ?? true
  );
}

function includeFile(
  context: Context,
  destination: Destination,
  { location, entry: { path, folder } }: WiringFault & { cause: 'not-included' },
): FixChange | undefined {
  const writer = findWriter(context, destination.app, location.file);
  const file = writer && markerLookupOf(context, writer).index?.kustomizationFiles?.get(folder);
  const patches = path === location.file && isPatch(location, destination);
  if (!writer || !file || patches === null || isKustomizeFile(path)) return undefined;
  const edit: FileEdit = {
    op: 'add-entry',
    file,
    list: patches ? 'patches' : 'resources',
    entry: relativePath(folder, path),
  };
  const change = linesOf(
    context,
    writer,
    [edit],
    [destination.app, ...listWorkloads([destination])],
  );
  // Leaving a resource out of the list is the usual way to switch an app off.
  return withCaution(change, !patches && 'held-back');
}

function matchImageName(
  context: Context,
  destination: Destination,
  { location, nearest }: WiringFault & { cause: 'no-workload' },
): FixChange | undefined {
  const { app, consumer } = destination;
  const { file, replaces, replacesLine } = location;
  const writer = findWriter(context, app, file);
  if (!writer || !nearest || !replaces) return undefined;
  const quoted = [app, ...listWorkloads([destination])];
  const { name } = parseImageRef(nearest.image);
  if (consumer)
    return replacesLine
      ? linesOf(
          context,
          writer,
          [{ op: 'set-value', file, line: replacesLine, contains: replaces, value: name }],
          quoted,
        )
      : undefined;
  const edit: FileEdit = {
    op: 'set-value',
    file: nearest.file,
    line: nearest.line,
    contains: nearest.image,
    value: replaces + nearest.image.slice(name.length),
  };
  return withCaution(linesOf(context, writer, [edit], quoted), 'guess');
}

/** Returns the change that repairs a destination's wiring fault, for the faults that belong to one destination. */
export function repairWiring(context: Context, destination: Destination): FixChange | undefined {
  const { app, fault } = destination;
  const quoted = [app, ...listWorkloads([destination])];
  switch (fault?.cause) {
    case 'unmarked-workload': {
      const change = markLines(
        context,
        app,
        [fault.location],
        listWorkloads(destinationsOf(context, app)),
      );
      return change && withCaution(change, isLastInPromotion(context, destination) && 'held-back');
    }
    case 'unmarked-digest':
      return removeOverride(context, destination.automations[0], fault.location, quoted);
    case 'overridden':
      return undoOverride(context, destination, fault.line);
    case 'not-included':
      return includeFile(context, destination, fault);
    case 'no-workload':
      return matchImageName(context, destination, fault);
    default:
      return undefined;
  }
}

/** Removes the line that overrides a destination's marked line, or else marks that line too. */
export function undoOverride(
  context: Context,
  destination: Destination,
  line: SettingLine | undefined,
): FixChange | undefined {
  const { app } = destination;
  const quoted = [app, ...listWorkloads([destination])];
  const writer = destination.automations[0] ?? findCandidateAutomations(context.snapshot, app)[0];
  const change =
    removeOverride(context, writer, line, quoted) ??
    (line && markLines(context, app, [line], quoted));
  return change && { ...change, caution: 'held-back' };
}

export function packageEveryRevision(release: HelmRelease): FixChange {
  return editOf(release, { spec: { chart: { spec: { reconcileStrategy: 'Revision' } } } });
}

/** Removes the annotations that tell Flux to leave an object alone. */
export function stopIgnoring(
  workload: DeployTarget,
  keys: readonly string[],
): FixChange | undefined {
  const object = { ...subjectOf(workload), namespace: workload.namespace };
  const apiVersion = {
    Deployment: 'apps/v1',
    StatefulSet: 'apps/v1',
    DaemonSet: 'apps/v1',
    CronJob: 'batch/v1',
  }[object.kind];
  const annotations = Object.fromEntries(keys.map((key) => [key, null]));
  const edits = apiVersion && [
    { object: { ...object, apiVersion }, patch: { metadata: { annotations } } },
  ];
  return edits ? { edits, from: [object], caution: 'held-back' } : undefined;
}
