import type { Kind } from '@/lib/flux/kinds';
import { idOf } from '@/lib/flux/model';
import type { Snapshot } from '@/lib/flux/snapshot';
import type { Metrics } from '@/lib/series/series';
import { formatDuration, formatTime } from '@/lib/text/time';
import type { Evidence, Fix, Severity, Subject } from './finding';
import type { Memory, ObjectMemory } from './memory';

/** `memory` is null for a single snapshot, as in `tagtrail check`. `metrics` is absent under `--no-metrics`. */
export type Context = { snapshot: Snapshot; memory: Memory | null; metrics?: Metrics };

export type Verdict = {
  cause: string | null;
  severity: Severity;
  title: string;
  summary: string;
  since: number | null;
  evidence: Evidence[];
  fix: Fix;
  causedBy?: { code: string; subject: Subject & { facet?: string } };
};

export type Rule<S extends Subject = Subject> = {
  code: string;
  /** A kind that cannot be read is reported as a blind spot for the codes that need it. */
  needs: readonly (Kind | 'metrics')[];
  /** An object that can have several findings of this code comes once for each, with its own `facet`. */
  subjects(context: Context): S[];
  check(context: Context, subject: S): Verdict | null;
};

export function memoryOf({ memory }: Context, subject: Subject): ObjectMemory | null {
  return memory?.objects.get(idOf(subject)) ?? null;
}

/** A time for evidence, as in `11h 4m ago (2026-01-02T03:04:05Z)`. */
export function moment(at: number, now: number): string {
  return `${formatDuration(now - at)} ago (${formatTime(at - (at % 1000))})`;
}
