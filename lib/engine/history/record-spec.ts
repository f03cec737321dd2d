import type { ImageObject } from '@/lib/model/objects';
import { fields, isFields } from '@/lib/model/parse/fields';
import { hasUnobservedSpec } from '@/lib/model/status';
import { createEntry } from '@/lib/store/entry';
import { listOf } from '@/lib/text/words';
import type { Journal } from './journal';
import type { ObservedChange } from './track';

const MAX_VALUE_LENGTH = 60;

function formatValue(value: unknown): string {
  if (value === undefined) return 'unset';
  const shown = typeof value === 'string' && !value.includes('\n') ? value : JSON.stringify(value);
  return shown.length > MAX_VALUE_LENGTH ? `${shown.slice(0, MAX_VALUE_LENGTH)}…` : shown;
}

type Difference = { path: string; before: unknown; after: unknown };

function findDifferences(before: unknown, after: unknown, path: string): Difference[] {
  if (!isFields(before) && !isFields(after)) {
    return JSON.stringify(before) === JSON.stringify(after) ? [] : [{ path, before, after }];
  }
  const keys = new Set([...Object.keys(fields(before)), ...Object.keys(fields(after))]);
  return [...keys].flatMap((key) =>
    findDifferences(fields(before)[key], fields(after)[key], path ? `${path}.${key}` : key),
  );
}

function recordSuspension(journal: Journal, object: ImageObject, seen: ObservedChange): void {
  const { track } = journal;
  if (object.suspended && !track.suspension) {
    const [freeze] = object.freezes;
    const freezeSuspension = freeze && {
      ...freeze,
      reason: `Freeze of ${freeze.environment}: ${freeze.reason}`,
      at: freeze.since,
    };
    const { by, reason, at: notedAt } = object.suspension ?? freezeSuspension ?? {};
    const at = seen.isLive
      ? seen.at
      : journal.clampToLastEntry(Math.min(notedAt ?? seen.at, seen.at));
    const detail = { suspended: true, actor: by ?? undefined, message: reason ?? undefined };
    track.suspension = {
      ...createEntry('spec-change', `suspend:${at}`, at, 'Suspended', detail),
      until: null,
    };
    journal.closeStall(at);
    journal.add(track.suspension);
  } else if (!object.suspended && track.suspension) {
    journal.closeSuspension(seen.at);
    // A person or Tagtrail resumes by removing `spec.suspend`. If a Flux controller owns the field, the value
    // came from Git.
    const [summary, actor] = object.suspendDeclaredBy
      ? ['Resumed by Git', object.suspendDeclaredBy]
      : ['Resumed'];
    journal.add(createEntry('spec-change', `resume:${seen.at}`, seen.at, summary, { actor }));
    track.resumedAt = seen.at;
  }
}

function recordEdit(journal: Journal, spec: unknown, seen: ObservedChange): void {
  const changed = findDifferences(journal.track.spec, spec, '').filter(
    ({ path }) => path !== 'suspend',
  );
  if (changed.length === 0) return;
  const changes = changed.map(
    ({ path, before, after }) => `${path}: ${formatValue(before)} → ${formatValue(after)}`,
  );
  const summary = `Changed ${listOf(changed.map(({ path }) => path))}`;
  journal.add(createEntry('spec-change', seen.at, seen.at, summary, { changes }));
}

/** Records suspensions, resumes and spec edits on the object's timeline. */
export function recordSpec(journal: Journal, object: ImageObject, seen: ObservedChange): void {
  const { track } = journal;
  const isChanged = object.generation !== track.generation;
  // A spec change that Tagtrail did not see happen may have been a resume, so assume that it was.
  if (hasUnobservedSpec(object) && (seen.isFirst || (isChanged && !seen.isLive))) {
    const lastRunAt = object.kind === 'ImageUpdateAutomation' ? object.lastRunAt : null;
    const { specChangedAt } = object;
    track.resumedAt =
      specChangedAt !== null && specChangedAt >= (lastRunAt ?? 0) ? specChangedAt : seen.at;
  }
  recordSuspension(journal, object, seen);
  if (!isChanged) return;

  track.generation = object.generation;
  if (object.kind === 'ImagePolicy') return;
  track.scheduledInterval = Math.max(track.scheduledInterval ?? 0, track.interval ?? 0);
  track.interval = object.interval;
  if (object.kind !== 'ImageUpdateAutomation') return;
  recordEdit(journal, object.spec, seen);
  track.spec = object.spec;
}
