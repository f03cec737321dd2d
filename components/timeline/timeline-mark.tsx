import type { ReactNode } from 'react';
import { useXAxisScale } from 'recharts';
import type { TimelineItem } from '@/lib/features/timeline/schema';
import { ENTRY_KINDS } from './entry-kinds';

/** A timeline entry, clipped to the visible range. */
export type Mark = { start: number; end: number; lane: number; item: TimelineItem };

const NARROWEST_BAR = 3;

function drawShape({ item, start, end }: Mark, x: number, y: number, width: number): ReactNode {
  const ring = 'stroke-card stroke-[1.5]';
  if (item.type === 'tag')
    return (
      <rect
        x={x - 4}
        y={y - 4}
        width={8}
        height={8}
        rx={1.5}
        transform={`rotate(45 ${x} ${y})`}
        className={ring}
      />
    );
  const isBar =
    ['run', 'failure', 'stall'].includes(item.type) || item.until === null || end > start;
  if (!isBar) return <circle cx={x} cy={y} r={5} className={ring} />;
  const height = item.type === 'stall' || item.type === 'failure' ? 14 : 8;
  return (
    <rect
      x={x}
      y={y - height / 2}
      width={Math.max(width, NARROWEST_BAR)}
      height={height}
      rx={item.type === 'run' ? 0 : 2}
    />
  );
}

export function TimelineMark({
  cx = 0,
  cy = 0,
  payload,
}: {
  cx?: number;
  cy?: number;
  payload?: Mark;
}): ReactNode {
  const scale = useXAxisScale();
  if (!payload) return null;
  const width = (scale?.(payload.end) ?? cx) - cx;
  return (
    <g data-entry={payload.item.type} className={ENTRY_KINDS[payload.item.type].fill}>
      {/* This invisible rectangle makes small marks easier to hover over. */}
      <rect x={cx - 4} y={cy - 12} width={width + 8} height={24} fill="transparent" />
      {drawShape(payload, cx, cy, width)}
    </g>
  );
}
