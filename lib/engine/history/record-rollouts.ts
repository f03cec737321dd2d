// Records each selected tag's progress to the workloads, and how long every stage took.
import { createHash } from 'node:crypto';
import { mapValues, pick } from 'es-toolkit';
import { memoryOf, type Context } from '@/lib/analysis/context';
import {
  TAG_LISTS_KEPT,
  type ObjectMemory,
  type Progress,
  type TagRollout,
} from '@/lib/analysis/memory';
import { findDelays } from '@/lib/analysis/trace/delays';
import { runsEverywhere } from '@/lib/analysis/trace/delivered';
import { findTroubleAt } from '@/lib/analysis/trace/pod-trouble';
import { faultOf, STAGE_GRACE, STAGES, type StageName } from '@/lib/analysis/trace/stage';
import { traceOf, type DestinationTrace, type Trace } from '@/lib/analysis/trace/trace';
import {
  inputAt,
  progressAt,
  traceInputFor,
  type DestinationInput,
} from '@/lib/analysis/trace/trace-input';
import { groupBy } from '@/lib/model/group-by';
import type { ImageRef } from '@/lib/model/identity';
import { repositoryOf } from '@/lib/model/links';
import { idOf, type App, type Automation, type ImageRepository } from '@/lib/model/objects';
import { isLive, thisMinute } from '@/lib/model/snapshot';
import { latest, MINUTE } from '@/lib/text/time';
import { findBuildStart } from './build-start';
import type { HistoryBuffer } from './history-buffer';
import type { Journal } from './journal';
import { recordFailedTags, clearRecoveredTags } from './record-failed-tags';
import { buildDeployEntry, recordRelease, type ReleaseGroup } from './record-releases';
import { noteServedImages } from './served-tags';
import type { ObservedChange, Track } from './track';

/**
 * How many rollouts to keep for each policy. The `tag-unstable` rule needs this many to detect a build loop.
 */
const MAX_ROLLOUTS = 8;

const PROGRESS_FIELDS = [
  'witnessed',
  'times',
  'commit',
  'fetchedCommit',
  'waits',
  'heldAt',
  'podTrouble',
  'isOver',
  'isRepeat',
] as const satisfies (keyof Progress)[];

/** Records the tags from a repository's last scan. Returns true if they differ from those recorded before. */
export function recordTags(track: Track, { lastScan }: ImageRepository): boolean {
  if (!lastScan) return false;
  const scan = lastScan.revision || `${lastScan.tagCount} ${lastScan.latestTags.join()}`;
  // The value is hashed to save space, because before Flux 2.7 it contains ten complete tags.
  const mark = createHash('sha256').update(scan).digest('base64').slice(0, 8);
  // A track from an earlier version of Tagtrail has the value itself.
  if (track.tags?.mark === scan) track.tags.mark = mark;
  if (track.tags?.mark === mark) return false;
  track.tags = { mark, at: lastScan.at, wereChanged: track.tags !== undefined };
  const list = { mark, count: lastScan.tagCount, at: lastScan.at };
  track.tagLists = [...(track.tagLists ?? []), list].slice(-TAG_LISTS_KEPT);
  return true;
}

export function beginRollout(
  journal: Journal,
  policy: App,
  { tag, digest }: ImageRef,
  at: number | null,
  seen: ObservedChange,
): void {
  const { track } = journal;
  const earlier = track.rollouts?.at(-1);
  const isOvertaken = earlier !== undefined && !earlier.isOver;
  const hasArrivedSomewhere = Object.values(earlier?.destinations ?? {}).some(
    ({ isOver }) => isOver,
  );
  if (isOvertaken && !earlier.isRepeat && !hasArrivedSomewhere)
    journal.add(
      buildDeployEntry(policy, earlier, {
        verb: 'was',
        outcome: `overtaken by ${tag}`,
        at: at ?? seen.at,
      }),
    );
  const begin = (before?: Progress): Progress => ({
    // The first tag seen for a policy is usually running already, so its rollout cannot be timed.
    witnessed: seen.isLive && earlier !== undefined,
    times: at === null ? {} : { selected: at },
    commit: null,
    waits: before && !before.isOver ? before.waits : {},
    heldAt: before?.heldAt,
    isOver: false,
  });
  const rollout: TagRollout = {
    tag,
    digest,
    generation: policy.generation,
    ...begin(earlier),
    ...(earlier?.destinations && { destinations: mapValues(earlier.destinations, begin) }),
  };
  clearRecoveredTags(track, at ?? seen.at);
  track.rollouts = [...(track.rollouts ?? []), rollout].slice(-MAX_ROLLOUTS);
}

function recordScanStage(context: Context, policy: App, { times, generation }: TagRollout): void {
  if (times.selected === undefined) return;
  const repository = repositoryOf(context.snapshot, policy);
  const scannedAt = (repository && memoryOf(context, repository)?.tags?.at) ?? 0;
  // If the policy's generation changed, the tag was selected because the policy was edited, and not because
  // of a scan.
  const isUnedited = memoryOf(context, policy)?.rollouts?.at(-2)?.generation === generation;
  const wasSelectedByScan =
    isUnedited && scannedAt <= times.selected && times.selected - scannedAt < STAGE_GRACE;
  // The policy's update can arrive before the scan's, so a later look may find the scan that really selected the tag.
  times.scanned = wasSelectedByScan ? scannedAt : (times.scanned ?? times.selected);
}

function advance(progress: Progress, { stages, stop }: DestinationTrace, now: number): void {
  const { times } = progress;
  for (const { name, state, at, commit } of stages.slice(
    2,
    stop ? stages.indexOf(stop) : undefined,
  )) {
    if (state !== 'done' || times[name] !== undefined) continue;
    if (name === 'committed') progress.commit ??= commit ?? null;
    if (name === 'fetched' && progress.waits['awaiting-merge']) progress.fetchedCommit = commit;
    if (progress.witnessed)
      times[name] = Math.max(Math.min(at ?? now, now), latest(Object.values(times)) ?? 0);
    else if (at !== null) times[name] = at;
  }
  if (stop?.state === 'blocked' && !faultOf(stop)) progress.heldAt = now - (now % MINUTE);
  if (stop?.delay?.mark && stop.at !== null) {
    const { cause, mark, isOverdue } = stop.delay;
    progress.waits = { ...progress.waits, [cause]: { mark, since: stop.at, isOverdue } };
  }
}

/** Reopens a finished rollout that was undone by a revert in Git or an edit in the cluster. */
function reopen(progress: Progress, { stop }: DestinationTrace, now: number): void {
  const { scanned, selected } = progress.times;
  const times =
    stop?.name === 'running' ? { scanned, selected, applied: now } : { scanned, selected };
  Object.assign(progress, {
    times,
    commit: null,
    waits: {},
    witnessed: false,
    isRepeat: true,
    heldAt: now,
  });
}

const lastDoneOf = ({ stages }: DestinationTrace): StageName | undefined =>
  stages.findLast(({ state }) => state === 'done')?.name;

/** Returns a destination's progress after this trace, without changing the rollout. */
function updateProgress(
  input: DestinationInput,
  rollout: TagRollout,
  trace: DestinationTrace,
): Progress {
  const progress: Progress = pick(progressAt(rollout, trace.destination), PROGRESS_FIELDS);
  if (progress.isOver && !trace.stop) return progress;
  progress.times = Object.assign({}, progress.times, pick(rollout.times, ['scanned']));
  progress.witnessed &&= rollout.witnessed;
  (progress.isOver ? reopen : advance)(progress, trace, input.context.snapshot.now);
  // Helm, Flagger and Argo Rollouts delete the failing pods when they give up, so the reason is kept.
  const { release, servedBy, workload } = trace.destination.consumer ?? {};
  const trouble = (release ?? servedBy ?? workload?.kind === 'Rollout') && findTroubleAt(input);
  if (trouble && (trouble.problem !== 'not-ready' || !progress.podTrouble))
    progress.podTrouble = pick(trouble, ['problem', 'reason']);
  // A trace that ends at `selected` is not over: the later stages may still become known.
  progress.isOver = !trace.stop && (lastDoneOf(trace) ?? 'selected') !== 'selected';
  return progress;
}

/** Sums up the progress of several destinations. A stage counts as reached when the last of them reached it. */
function sumUp(all: Progress[]): Progress {
  const [first] = all as [Progress];
  if (all.length === 1) return first;
  const reached = STAGES.filter((stage) =>
    all.some(({ times }) => times[stage] !== undefined),
  ).filter((stage) => all.every(({ times, isOver }) => isOver || times[stage] !== undefined));
  return {
    witnessed: all.some(({ witnessed }) => witnessed),
    times: Object.fromEntries(
      reached.map((stage) => [stage, latest(all.map(({ times }) => times[stage]))]),
    ),
    commit: all.find(({ commit }) => commit)?.commit ?? null,
    waits: {},
    isOver: all.every(({ isOver }) => isOver),
    isRepeat: all.some(({ isRepeat }) => isRepeat) || undefined,
  };
}

/**
 * Returns the policy's trace if its newest rollout may have progressed or been undone, and so needs
 * recording.
 */
export function findTraceToRecord(context: Context, policy: App): Trace | undefined {
  const rollout = memoryOf(context, policy)?.rollouts?.at(-1);
  if (
    !rollout ||
    !isLive(context.snapshot, policy) ||
    (rollout.isOver && runsEverywhere(context, policy))
  )
    return undefined;
  const trace = traceOf(context, policy);
  if (
    trace.tag !== rollout.tag ||
    (rollout.isOver && trace.destinations.every(({ stop }) => !stop))
  )
    return undefined;
  // Reading the current minute makes this run again every minute, which keeps `heldAt` current while the tag
  // is held.
  if (trace.destinations.some(({ stop }) => stop?.state === 'blocked'))
    thisMinute(context.snapshot);
  return trace;
}

type Update = { trace: DestinationTrace; wasOver: boolean; progress: Progress };

/** Groups destinations by environment and owner. A release is recorded when the last workload of a group has a tag. */
function groupForReleases(
  policy: App,
  memory: ObjectMemory,
  tag: string,
  updates: Update[],
): ReleaseGroup[] {
  const groups = [
    ...groupBy(
      updates,
      ({ trace: { destination } }) => `${destination.environment} ${destination.owner}`,
    ).values(),
  ].map((all) => ({ all, automated: all.filter(({ trace }) => !trace.destination.isManual) }));
  const isOneOfSeveral = groups.filter(({ automated }) => automated.length > 0).length > 1;
  return groups.map(({ all, automated }) => {
    const traces = (automated.length > 0 ? automated : all).map(({ trace }) => trace);
    if (automated.length === 0)
      return { traces, arrival: null, isRollingOut: false, isOneOfSeveral };
    const progress = sumUp(automated.map((each) => each.progress));
    const stage = STAGES.findLast((name) => traces.some((trace) => lastDoneOf(trace) === name));
    const isNew =
      progress.witnessed ||
      (memory.rollouts?.length ?? 0) > 1 ||
      automated.some((each) => Object.keys(each.progress.waits).length > 0);
    const hasArrived =
      progress.isOver && !progress.isRepeat && automated.some(({ wasOver }) => !wasOver);
    return {
      traces,
      arrival:
        stage && hasArrived
          ? {
              rollout: { ...progress, tag, builtAt: findBuildStart(policy, memory.rollouts ?? []) },
              stage,
              isNew,
            }
          : null,
      isRollingOut: !progress.isOver && !progress.isRepeat,
      isOneOfSeveral,
    };
  });
}

export function recordRollout(context: Context, buffer: HistoryBuffer, trace: Trace): void {
  const { policy } = trace;
  const memory = memoryOf(context, policy);
  const rollout = memory?.rollouts?.at(-1);
  if (!memory || !rollout) return;
  const serialise = (): string =>
    JSON.stringify([rollout, memory.failedTags, memory.delaySlots, memory.served]);
  const before = serialise();
  recordFailedTags(context, memory, trace);
  recordScanStage(context, policy, rollout);
  const slots = findDelays(context, trace).flatMap(({ slot, traces }) =>
    traces.map(({ destination }) => [destination.key, slot] as const),
  );
  memory.delaySlots =
    slots.length > 0 && trace.destinations.length > 1 ? Object.fromEntries(slots) : undefined;

  const input = traceInputFor(context, policy, rollout.tag);
  const updates = trace.destinations.map((each): Update => ({
    trace: each,
    wasOver: progressAt(rollout, each.destination).isOver,
    progress: updateProgress(inputAt(input, each.destination), rollout, each),
  }));
  Object.assign(rollout, sumUp(updates.map(({ progress }) => progress)));
  rollout.destinations =
    updates.length > 1
      ? Object.fromEntries(updates.map(({ trace, progress }) => [trace.destination.key, progress]))
      : undefined;
  if (rollout.isOver) rollout.pushes = undefined;
  const { served } = memory;
  noteServedImages(
    context,
    memory,
    trace.destinations.map(({ destination }) => destination),
  );
  for (const group of groupForReleases(policy, memory, rollout.tag, updates))
    recordRelease(context, buffer, memory, group, served);
  if (serialise() !== before) buffer.save(policy);
}

/**
 * Records what an automation pushed in its first run with each new tag. This can be seen only by comparing the
 * automation's status before and after a run. `isOwn` is false if the run pushed nothing.
 */
export function recordTagCommits(
  buffer: HistoryBuffer,
  { name: writer, namespace, observedPolicies, lastPush }: Automation,
  before: Track['writtenTags'],
  isOwn: boolean,
  now: number,
): void {
  for (const [name, { tag }] of Object.entries(observedPolicies ?? {})) {
    if (!before || before[name] === tag) continue;
    const policy = { kind: 'ImagePolicy', namespace, name };
    const rollout = buffer.tracks.get(idOf(policy))?.rollouts?.at(-1);
    if (rollout?.tag !== tag || rollout.isOver || Object.hasOwn(rollout.pushes ?? {}, writer))
      continue;
    const at = Math.max(Math.min(lastPush?.at ?? now, now), rollout.times.selected ?? 0);
    rollout.pushes = {
      ...rollout.pushes,
      [writer]: { commit: lastPush?.commit ?? null, at, isOwn },
    };
    buffer.save(policy);
  }
}
