import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { useIsInBrowser } from '@/components/live/clock';
import { groupBy } from '@/lib/flux/group-by';
import { formatDuration } from '@/lib/text/time';
import type { Cell, Strip } from '@/lib/views/strip';

// Height and pattern differ as well as colour, so the strip reads without it.
const CELLS: Record<Cell, { label: string; style: string }> = {
  run: { label: 'Ran', style: 'h-2 bg-healthy-fill' },
  push: { label: 'Pushed', style: 'h-3.5 bg-accent' },
  failure: { label: 'Failed', style: 'h-4 bg-warning-fill' },
  stall: { label: 'Stalled', style: 'h-5 bg-critical-fill' },
  suspended: { label: 'Suspended', style: 'h-2 bg-line-strong' },
  gap: { label: 'Not watched', style: 'hatched h-5' },
  idle: { label: 'No run', style: 'h-0.5 bg-line-strong' },
  none: { label: 'No history', style: 'h-0.5 bg-line' },
};

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });

export function DayStrip({ strip: { from, cellLength, cells } }: { strip: Strip }): ReactNode {
  const isInBrowser = useIsInBrowser();
  const totals = [...groupBy(cells, (cell) => cell)].map(
    ([cell, alike]) => `${CELLS[cell].label} in ${formatDuration(alike.length * cellLength)}`,
  );
  return (
    <div
      role="img"
      aria-label={`Last 24 hours: ${totals.join(', ')}`}
      className="flex h-5 gap-px md:gap-0.5"
    >
      {cells.map((cell, index) => (
        <span
          key={index}
          title={
            isInBrowser
              ? `${CLOCK.format(from + index * cellLength)} ${CELLS[cell].label}`
              : undefined
          }
          className="flex flex-1 items-end"
        >
          <span className={clsx('w-full rounded-[1.5px]', CELLS[cell].style)} />
        </span>
      ))}
    </div>
  );
}

export function StripLegend(): ReactNode {
  return (
    <ul className="flex flex-wrap items-end gap-x-4 gap-y-1 text-xs text-faint">
      {(['run', 'push', 'failure', 'stall', 'suspended', 'gap'] as const).map((cell) => (
        <li key={cell} className="flex items-baseline gap-1.5">
          <span className={clsx('max-h-3 w-1.5 rounded-[1.5px]', CELLS[cell].style)} />
          {CELLS[cell].label}
        </li>
      ))}
    </ul>
  );
}
