// Records each selected tag's progress to the workloads, and how long every stage took.
import { createHash } from 'node:crypto';
import { memoryOf, type Context } from '@/lib/analysis/context';
import { placementsOfApp } from '@/lib/analysis/fleet/placements';
import { TAG_LISTS_KEPT, type TagRollout } from '@/lib/analysis/memory';
import { isDelivered } from '@/lib/analysis/trace/delivered';
import { STAGE_GRACE, STAGES } from '@/lib/analysis/trace/stage';
import { traceOf, type Trace } from '@/lib/analysis/trace/trace';
import type { ImageRef } from '@/lib/model/identity';
import { repositoryOf } from '@/lib/model/links';
import { idOf, type App, type Automation, type ImageRepository } from '@/lib/model/objects';
import { isLive, thisMinute } from '@/lib/model/snapshot';
import { createEntry, type TimelineEntry, type EntryDetail } from '@/lib/store/entry';
import { formatDuration, latest, MINUTE } from '@/lib/text/time';
import type { HistoryBuffer } from './history-buffer';
import type { Journal } from './journal';
import { recordFailedTags, clearRecoveredTags } from './record-failed-tags';
import type { ObservedChange, Track } from './track';

/**
 * How many rollouts to keep for each policy. The `tag-unstable` rule needs this many to detect a build loop.
 */
const MAX_ROLLOUTS = 8;

/** Records the tags from a repository's last scan. Returns true if they differ from those recorded before. */
export function recordTags(track: Track, { lastScan }: ImageRepository): boolean {
  if (!lastScan) return false;
  const mark = lastScan.revision || `${lastScan.tagCount} ${lastScan.latestTags.join()}`;
  if (track.tags?.mark === mark) return false;
  track.tags = { mark, at: lastScan.at, wereChanged: track.tags !== undefined };
  // The value is hashed to save space, because before Flux 2.7 it contains ten complete tags.
  const list = {
    mark: createHash('sha256').update(mark).digest('base64').slice(0, 8),
    count: lastScan.tagCount,
    at: lastScan.at,
  };
  track.tagLists = [...(track.tagLists ?? []), list].slice(-TAG_LISTS_KEPT);
  return true;
}

function buildDeployEntry(
  policy: App,
  rollout: TagRollout,
  verb: 'is' | 'was',
  outcome: string,
  at: number,
): TimelineEntry {
  const { tag, commit, witnessed, times } = rollout;
  const reached = STAGES.findLast((stage) => times[stage] !== undefined);
  const took: EntryDetail['took'] = {};
  STAGES.forEach((stage, index) => {
    const [from, to] = [times[STAGES[index - 1] ?? stage], times[stage]];
    if (witnessed && index > 0 && from !== undefined && to !== undefined) took[stage] = to - from;
  });
  const detail = {
    policy: policy.name,
    tag,
    reached,
    outcome,
    commit: commit ?? undefined,
    ...(witnessed && { took }),
  };

  return createEntry(
    'deploy',
    `${policy.name}:${times.selected}`,
    at,
    `${policy.name} ${tag} ${verb} ${outcome}`,
    detail,
  );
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
  if (isOvertaken && !earlier.isRepeat)
    journal.add(buildDeployEntry(policy, earlier, 'was', `overtaken by ${tag}`, at ?? seen.at));
  const rollout: TagRollout = {
    tag,
    digest,
    generation: policy.generation,
    // The first tag seen for a policy is usually running already, so its rollout cannot be timed.
    witnessed: seen.isLive && earlier !== undefined,
    times: at === null ? {} : { selected: at },
    commit: null,
    waits: isOvertaken ? earlier.waits : {},
    heldAt: earlier?.heldAt,
    isOver: false,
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
  times.scanned ??= wasSelectedByScan ? scannedAt : times.selected;
}

function advance(rollout: TagRollout, { stages, stop }: Trace, now: number): void {
  const { times } = rollout;
  for (const { name, state, at, commit } of stages.slice(
    2,
    stop ? stages.indexOf(stop) : undefined,
  )) {
    if (state !== 'done' || times[name] !== undefined) continue;
    if (name === 'committed') rollout.commit ??= commit ?? null;
    if (rollout.witnessed)
      times[name] = Math.max(Math.min(at ?? now, now), latest(Object.values(times)) ?? 0);
    else if (at !== null) times[name] = at;
  }
  if (stop?.state === 'blocked' && !stop.cause) rollout.heldAt = now - (now % MINUTE);
  if (stop?.wait && stop.at !== null)
    rollout.waits[stop.wait.cause] = {
      mark: stop.wait.mark,
      since: stop.at,
      isOverdue: stop.cause !== undefined,
    };
}

/** Reopens a finished rollout that was undone by a revert in Git or an edit in the cluster. */
function reopen(rollout: TagRollout, { stop }: Trace, now: number): void {
  const { scanned, selected } = rollout.times;
  const times =
    stop?.name === 'running' ? { scanned, selected, applied: now } : { scanned, selected };
  Object.assign(rollout, {
    times,
    commit: null,
    waits: {},
    witnessed: false,
    isRepeat: true,
    heldAt: now,
  });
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
    (rollout.isOver && isDelivered(context, policy))
  )
    return undefined;
  const trace = traceOf(context, policy);
  if (trace.tag !== rollout.tag || (rollout.isOver && !trace.stop)) return undefined;
  // Reading the current minute makes this run again every minute, which keeps `heldAt` current while the tag
  // is held.
  if (trace.stop?.state === 'blocked') thisMinute(context.snapshot);
  return trace;
}

export function recordRollout(context: Context, buffer: HistoryBuffer, trace: Trace): void {
  const { snapshot } = context;
  const { policy } = trace;
  const memory = memoryOf(context, policy);
  const rollout = memory?.rollouts?.at(-1);
  if (!memory || !rollout) return;
  const before = JSON.stringify([rollout, memory.failedTags]);
  recordFailedTags(context, memory, trace);
  recordScanStage(context, policy, rollout);
  (rollout.isOver ? reopen : advance)(rollout, trace, snapshot.now);

  const last = trace.stages.findLast(({ state }) => state === 'done');
  // A trace that ends at `selected` is not over: the later stages may still become known.
  rollout.isOver = !trace.stop && last !== undefined && last.name !== 'selected';
  if (JSON.stringify([rollout, memory.failedTags]) !== before) buffer.save(policy);
  const at = last && rollout.times[last.name];
  const isWorthRecording =
    rollout.witnessed ||
    (memoryOf(context, policy)?.rollouts?.length ?? 0) > 1 ||
    Object.keys(rollout.waits).length > 0;
  if (!rollout.isOver || !last || !isWorthRecording || rollout.isRepeat) return;
  const after =
    rollout.witnessed && at ? ` after ${formatDuration(at - (rollout.times.scanned ?? at))}` : '';
  const entry = buildDeployEntry(
    policy,
    rollout,
    last.name === 'running' ? 'is' : 'was',
    `${last.name}${after}`,
    at ?? snapshot.now,
  );
  const { namespace, name } = policy;
  buffer.addRelease({
    namespace,
    name,
    at: entry.at,
    tag: rollout.tag,
    took: entry.detail.took ?? {},
    placements: placementsOfApp(context, policy),
  });
  for (const subject of [policy, trace.automation ?? []].flat())
    buffer.journalOf(subject)?.update(entry);
}

/**
 * Records which commit wrote each new tag. This can be seen only by comparing the automation's status before
 * and after a run. `pushed` is null if the run pushed nothing.
 */
export function recordTagCommits(
  buffer: HistoryBuffer,
  automation: Automation,
  before: Track['writtenTags'],
  pushed: Automation['lastPush'],
  at: number,
): void {
  for (const [name, { tag }] of Object.entries(automation.observedPolicies ?? {})) {
    if (!before || before[name] === tag) continue;
    const policy = { kind: 'ImagePolicy', namespace: automation.namespace, name };
    const rollout = buffer.tracks.get(idOf(policy))?.rollouts?.at(-1);
    if (rollout?.tag !== tag || rollout.commit) continue;
    rollout.wasNotPushed = !pushed;
    if (pushed)
      [rollout.commit, rollout.times.committed] = [
        pushed.commit,
        Math.max(Math.min(pushed.at ?? at, at), rollout.times.selected ?? 0),
      ];
    buffer.save(policy);
  }
}
