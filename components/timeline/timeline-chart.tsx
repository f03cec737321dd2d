import { useState, type ReactNode } from 'react';
import {
  CartesianGrid,
  ReferenceArea,
  ResponsiveContainer,
  Scatter,
  ScatterChart,
  Tooltip,
  XAxis,
  YAxis,
} from 'recharts';
import { AXIS, AXIS_HEIGHT, LABEL_WIDTH, MARGIN } from '@/components/charts/plot';
import { formatTick, ticksAcross } from '@/components/charts/time-ticks';
import { formatExactTime, useNow } from '@/components/ui/live/clock';
import type { AutomationPage } from '@/lib/features/automations/automation';
import type { TimelineItem } from '@/lib/features/timeline/schema';
import { ENTRY_KINDS, describeEntryDuration, LANES } from './entry-kinds';
import { TimelineMark, type Mark } from './timeline-mark';

const GAP_STYLE = { fill: 'url(#gap)', fillOpacity: 0.6 };

function MarkTooltip({ payload }: { payload?: readonly { payload?: Mark }[] }): ReactNode {
  const now = useNow();
  const item = payload?.[0]?.payload?.item;
  if (!item) return null;
  return (
    <div className="max-w-64 floating rounded-lg px-3 py-2 text-xs">
      <p className="font-medium wrap-anywhere">{item.summary}</p>
      <p className="text-soft">{describeEntryDuration(item, now)}</p>
      <p className="text-faint">{formatExactTime(Date.parse(item.at))}</p>
    </div>
  );
}

export function TimelineChart({
  timeline: { from, to, recordedFrom, items },
}: Pick<AutomationPage, 'timeline'>): ReactNode {
  const now = useNow();
  const [width, setWidth] = useState(800);

  const clampToRange = (at: number): number => Math.min(Math.max(at, from), to);
  const markOf = (item: TimelineItem): Mark => ({
    item,
    start: clampToRange(Date.parse(item.at)),
    end: clampToRange(item.until ? Date.parse(item.until) : now),
    lane: LANES.findIndex((lane) => lane === ENTRY_KINDS[item.type].lane),
  });
  const marks = items.map(markOf).reverse();
  // Draw the bars of runs first, so that they do not cover other marks in the same lane.
  const drawn = marks
    .filter(({ lane }) => lane >= 0)
    .sort((a, b) => Number(b.item.type === 'run') - Number(a.item.type === 'run'));
  const bands = (type: TimelineItem['type']): Mark[] =>
    marks.filter(({ item }) => item.type === type);
  // When there is no data, Recharts draws axes only if `allowDataOverflow` is set. When there is data, the
  // option must be off, because it clips the marks at the edges.
  const axis = { ...AXIS, allowDataOverflow: drawn.length === 0 };

  return (
    <ResponsiveContainer onResize={setWidth}>
      <ScatterChart margin={MARGIN} accessibilityLayer={false}>
        <defs>
          <pattern
            id="gap"
            width={5}
            height={5}
            patternUnits="userSpaceOnUse"
            patternTransform="rotate(45)"
          >
            <rect width={1.5} height={5} fill="var(--color-line-strong)" />
          </pattern>
        </defs>
        <CartesianGrid stroke="var(--color-line)" syncWithTicks />
        <XAxis
          {...axis}
          type="number"
          dataKey="start"
          domain={[from, to]}
          interval={0}
          height={AXIS_HEIGHT}
          ticks={ticksAcross(from, to, width)}
          tickFormatter={formatTick}
        />
        <YAxis
          {...axis}
          type="number"
          dataKey="lane"
          reversed
          width={LABEL_WIDTH}
          interval={0}
          domain={[-0.5, LANES.length - 0.5]}
          ticks={LANES.map((_, index) => index)}
          tickFormatter={(index: number) => LANES[index] ?? ''}
        />
        {recordedFrom > from && (
          <ReferenceArea x1={from} x2={clampToRange(recordedFrom)} {...GAP_STYLE} />
        )}
        {bands('gap').map(({ item, start, end }) => (
          <ReferenceArea key={item.id} x1={start} x2={end} {...GAP_STYLE} />
        ))}
        {bands('stall').map(({ item, start, end }) => (
          <ReferenceArea
            key={item.id}
            x1={start}
            x2={end}
            fill="var(--color-critical-fill)"
            fillOpacity={0.07}
          />
        ))}
        <Tooltip cursor={false} isAnimationActive={false} content={<MarkTooltip />} />
        <Scatter data={drawn} shape={<TimelineMark />} isAnimationActive={false} />
      </ScatterChart>
    </ResponsiveContainer>
  );
}
