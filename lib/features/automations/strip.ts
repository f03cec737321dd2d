import type { HistoryView } from '@/lib/auth/scope/history-view';
import type { Automation } from '@/lib/model/objects';
import { gapOwner, type Span } from '@/lib/store/history-store';
import { DAY, earliest, latest } from '@/lib/text/time';

const CELLS = 48;
const CELL_LENGTH = DAY / CELLS;

/**
 * Each cell of the activity strip shows half an hour. If several states occur in that time, the cell shows
 * the state that comes last in this list. `none` means that history had not started yet.
 */
const PRECEDENCE = ['none', 'idle', 'run', 'suspended', 'gap', 'push', 'failure', 'stall'] as const;
export type StripCell = (typeof PRECEDENCE)[number];

export type Strip = { from: number; cellLength: number; cells: StripCell[] };

/**
 * Returns the start time of the strip. Cells are aligned to half hours, so they do not shift on every
 * refresh.
 */
function stripStart(now: number): number {
  return (Math.floor(now / CELL_LENGTH) + 1 - CELLS) * CELL_LENGTH;
}

function cellOf({ type, at, until }: Span, now: number): StripCell | null {
  if (type === 'spec-change') return 'suspended';
  // Ignore short gaps in history, so that a quick restart of Tagtrail does not hide half an hour of runs.
  if (type === 'gap') return (until ?? now) - at >= CELL_LENGTH / 6 ? 'gap' : null;
  return PRECEDENCE.find((cell) => cell === type) ?? null;
}

export function buildActivityStrip(
  history: Pick<HistoryView, 'spans' | 'watchedFrom'>,
  cluster: string,
  {
    kind,
    namespace,
    name,
    createdAt,
  }: Pick<Automation, 'kind' | 'namespace' | 'name' | 'createdAt'>,
  now: number,
): Strip {
  const from = stripStart(now);
  // Ignore gaps from before the automation existed.
  const gapsFrom = latest([from, createdAt, history.watchedFrom(cluster, namespace)]) ?? from;
  const entries = [
    ...history.spans({ cluster, kind, namespace, name }, { from, to: now }),
    ...[null, namespace].flatMap((scope) =>
      history.spans(gapOwner(cluster, scope), { from: gapsFrom, to: now }),
    ),
  ];
  const cells = Array<StripCell>(CELLS).fill('none');
  const indexOf = (at: number): number =>
    Math.min(Math.max(Math.floor((at - from) / CELL_LENGTH), 0), CELLS - 1);
  const paint = (cell: StripCell, start: number, end: number): void => {
    for (let index = indexOf(start); index <= indexOf(end); index += 1) {
      if (PRECEDENCE.indexOf(cell) > PRECEDENCE.indexOf(cells[index] ?? 'none'))
        cells[index] = cell;
    }
  };
  const oldest = earliest(entries.map(({ at }) => at));
  if (oldest !== null) paint('idle', oldest, now);
  for (const entry of entries) {
    const cell = cellOf(entry, now);
    if (cell) paint(cell, entry.at, entry.until ?? now);
  }
  return { from, cellLength: CELL_LENGTH, cells };
}
