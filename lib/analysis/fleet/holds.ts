import { memoryOf, type Context } from '@/lib/analysis/context';
import { TAG_LISTS_KEPT } from '@/lib/analysis/memory';
import { ranksAbove } from '@/lib/analysis/tags/select-tag';
import { tagsSeenBy } from '@/lib/analysis/trace/choice';
import { isDelivered } from '@/lib/analysis/trace/delivered';
import { isBehind, traceOf } from '@/lib/analysis/trace/trace';
import { repositoryOf } from '@/lib/model/links';
import type { App, FluxObject } from '@/lib/model/objects';
import { earliest, latest } from '@/lib/text/time';

// What people hold back on purpose: suspensions, pins and unmerged push branches.

export type HoldKind = 'suspension' | 'pin' | 'unmerged';

/** A tag that a hold keeps from an app. `object` is what someone has to change to release it. */
export type HeldTag = { kind: HoldKind; object: FluxObject; tag: string; since: number | null };

const NATURAL_ORDER = new Intl.Collator('en', { numeric: true });

/** For tags that no one policy orders. False when they are not of one series. */
export function isNewerTag(tag: string, other: string): boolean {
  const [version, otherVersion] = [tag, other].map((each) => /^v?\d+\.\d+\.\d+/.test(each));
  if (version && otherVersion)
    return (
      ranksAbove({ order: { by: 'semver', range: '>=0.0.0-0' }, filter: null }, tag, other) === true
    );
  // A commit id says nothing of age, so it is left out.
  const [own = '', theirs = ''] = [tag, other].map((each) =>
    each.replace(/\b(?=\d*[a-f])[\da-f]{7,40}\b/g, ''),
  );
  return (
    own.replace(/\d+/g, '0') === theirs.replace(/\d+/g, '0') &&
    NATURAL_ORDER.compare(own, theirs) > 0
  );
}

/** Whether its rules admit one tag alone. A tag such as `latest` is followed, not pinned. */
export function isPinned({ order, filter, selected }: App): boolean {
  if (!selected || !/\d/.test(selected.tag)) return false;
  const isExactRange =
    order?.by === 'semver' && /^=?\s*v?\d+\.\d+\.\d+(-[\w.-]+)?$/.test(order.range.trim());
  return isExactRange || filter?.pattern.replaceAll('\\', '') === `^${selected.tag}$`;
}

/** The scanned tags that are newer than a pinned one, newest first. */
export function findTagsNewerThanPin({ snapshot }: Context, app: App): string[] {
  const own = app.selected?.tag ?? '';
  const isRelease = (tag: string): boolean => !/^v?\d+\.\d+\.\d+-/.test(tag);
  const newer = isPinned(app)
    ? tagsSeenBy(snapshot, app).filter(
        (tag) => isNewerTag(tag, own) && (isRelease(tag) || !isRelease(own)),
      )
    : [];
  return newer.sort((a, b) => (isNewerTag(a, b) ? -1 : 1));
}

/**
 * When a pin began, as far as the object itself shows. The time in `managedFields` also moves when only a label
 * changes, which makes no new generation and so leaves the Ready condition as it was.
 */
export function estimatePinStart({
  specChangedAt,
  ready,
  generation,
  observedGeneration,
}: App): number | null {
  return earliest([
    specChangedAt,
    observedGeneration === generation || !specChangedAt ? ready?.changedAt : null,
  ]);
}

export function pinnedSince(context: Context, app: App): number | null {
  const pin = memoryOf(context, app)?.pin;
  return pin && pin.tag === app.selected?.tag ? pin.since : estimatePinStart(app);
}

/** When a person or Git suspended the object. Later edits to the object do not move this time. */
export function suspendedSince(context: Context, object: FluxObject): number | null {
  const { suspension } = object;
  return suspension?.isStartEstimated
    ? earliest([suspension.at, memoryOf(context, object)?.suspension?.at])
    : (suspension?.at ?? null);
}

function findTagHeldByPin(context: Context, app: App): HeldTag | null {
  const newer = findTagsNewerThanPin(context, app);
  if (!newer[0]) return null;
  const repository = repositoryOf(context.snapshot, app);
  const lists = (repository && memoryOf(context, repository)?.tagLists) ?? [];
  // Each newer tag changed the list once. After a rollback, one was there from the start.
  // Only the last few lists are remembered, so a change before those is taken to be as old as the pin.
  const isOlder = lists.length >= TAG_LISTS_KEPT && newer.length >= lists.length;
  const firstNewer =
    isOlder || newer.includes(app.previous?.tag ?? '')
      ? null
      : (lists.at(-newer.length) ?? lists[0])?.at;
  return {
    kind: 'pin',
    object: app,
    tag: newer[0],
    since: latest([pinnedSince(context, app), firstNewer]),
  };
}

export function findHeldTag(context: Context, app: App): HeldTag | null {
  const pin = findTagHeldByPin(context, app);
  if (pin || isDelivered(context, app)) return pin;
  const trace = traceOf(context, app);
  const { stop, tag, automation } = trace;
  if (!stop || !tag || !isBehind(trace)) return null;
  // A new tag does not start the wait afresh.
  const rollouts = memoryOf(context, app)?.rollouts ?? [];
  const since = earliest([
    stop.at,
    rollouts[rollouts.findLastIndex(({ isOver }) => isOver) + 1]?.times.selected,
  ]);
  const suspended = stop.objects.find(
    (each): each is FluxObject => 'suspended' in each && each.suspended,
  );
  if (suspended)
    return {
      kind: 'suspension',
      object: suspended,
      tag,
      since: latest([since, suspendedSince(context, suspended)]),
    };
  return automation && stop.wait?.cause === 'awaiting-merge'
    ? { kind: 'unmerged', object: automation, tag, since }
    : null;
}
