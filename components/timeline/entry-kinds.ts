import {
  CircleCheck,
  CircleX,
  EyeOff,
  GitCommitHorizontal,
  Hourglass,
  Pencil,
  Repeat,
  Rocket,
  RotateCcw,
  Tag,
  User,
  type LucideIcon,
} from 'lucide-react';
import type { TimelineItem } from '@/lib/features/timeline/schema';
import type { EntryType } from '@/lib/store/entry';
import { formatAge } from '@/lib/text/time';
import { numeral } from '@/lib/text/words';

export const LANES = [
  'Runs',
  'Pushes',
  'New tags',
  'Deploys',
  'Failures',
  'Stalls',
  'Restarts',
  'People',
] as const;

type EntryKind = {
  icon: LucideIcon;
  text: string;
  fill: string;
  lane: (typeof LANES)[number] | null;
};

export const ENTRY_KINDS: Record<EntryType, EntryKind> = {
  run: { icon: Repeat, text: 'text-faint', fill: 'fill-healthy-fill', lane: 'Runs' },
  recovery: { icon: CircleCheck, text: 'text-healthy', fill: 'fill-healthy', lane: 'Runs' },
  push: { icon: GitCommitHorizontal, text: 'text-accent', fill: 'fill-accent', lane: 'Pushes' },
  tag: { icon: Tag, text: 'text-faint', fill: 'fill-faint', lane: 'New tags' },
  deploy: { icon: Rocket, text: 'text-healthy', fill: 'fill-healthy', lane: 'Deploys' },
  failure: { icon: CircleX, text: 'text-warning', fill: 'fill-warning-fill', lane: 'Failures' },
  stall: { icon: Hourglass, text: 'text-critical', fill: 'fill-critical-fill', lane: 'Stalls' },
  action: { icon: User, text: 'text-soft', fill: 'fill-soft', lane: 'People' },
  'spec-change': { icon: Pencil, text: 'text-soft', fill: 'fill-faint', lane: 'People' },
  restart: { icon: RotateCcw, text: 'text-soft', fill: 'fill-soft', lane: 'Restarts' },
  gap: { icon: EyeOff, text: 'text-faint', fill: '', lane: null },
};

/**
 * Describes how often an entry occurred or how long it lasted, as in `14 times, the last 5m ago`. Returns an
 * empty string for a single event that has no duration.
 */
export function describeEntryDuration({ at, until, count }: TimelineItem, now: number): string {
  const length = formatAge((until ? Date.parse(until) : now) - Date.parse(at));
  if (count > 1 && until)
    return `${numeral(count)} times, the last ${formatAge(now - Date.parse(until))} ago`;
  if (until === null) return `${length} so far`;
  return until === at ? '' : `for ${length}`;
}
