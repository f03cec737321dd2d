import { memo, useState, type ReactNode } from 'react';
import {
  Area,
  CartesianGrid,
  ComposedChart,
  Line,
  ReferenceLine,
  ResponsiveContainer,
  XAxis,
  YAxis,
} from 'recharts';
import type { Chart, ChartSeries } from '@/lib/features/charts/charts';
import { axisTop, FORMATS } from '@/lib/text/value-scale';
import { AXIS, AXIS_HEIGHT, LABEL_WIDTH, MARGIN } from './plot';
import { formatTick, ticksAcross } from './time-ticks';

const STROKES: Record<
  ChartSeries['role'],
  { stroke: string; strokeWidth: number; strokeDasharray?: string }
> = {
  main: { stroke: 'var(--color-accent)', strokeWidth: 1.5 },
  second: { stroke: 'var(--color-faint)', strokeWidth: 1 },
  forecast: { stroke: 'var(--color-ink)', strokeWidth: 1.25, strokeDasharray: '5 4' },
};

function drawLine({ label, role, points }: ChartSeries): ReactNode {
  // A value between two gaps has no line segment, so it is drawn as a dot.
  const dot = ({ cx, cy, index }: { cx?: number; cy?: number; index: number }): ReactNode => {
    const isAlone =
      points[index]?.value != null &&
      points[index - 1]?.value == null &&
      points[index + 1]?.value == null;
    return isAlone && <circle key={index} cx={cx} cy={cy} r={1.75} fill={STROKES[role].stroke} />;
  };
  const shared = {
    ...STROKES[role],
    data: points,
    dataKey: 'value' as const,
    dot,
    activeDot: false,
    isAnimationActive: false,
  };
  return role === 'main' ? (
    <Area key={label} {...shared} fill="var(--color-accent)" fillOpacity={0.08} />
  ) : (
    <Line key={label} {...shared} />
  );
}

type Props = { chart: Chart; restarts?: number[]; hasAxis: boolean };

export const ChartDrawing = memo(function ChartDrawing({
  chart,
  restarts = [],
  hasAxis,
}: Props): ReactNode {
  const { from, to, unit, lines, limit } = chart;
  const [width, setWidth] = useState(800);
  const highest = Math.max(...lines.flatMap(({ points }) => points.map(({ value }) => value ?? 0)));
  // The limit is not drawn when it is far above the data, because that would flatten the line. The legend
  // always shows the limit.
  const showsLimit = limit !== null && highest >= limit / 12;
  const top = axisTop(Math.max(highest, showsLimit ? limit : 0), unit);
  return (
    <ResponsiveContainer onResize={setWidth}>
      <ComposedChart
        margin={{ ...MARGIN, bottom: hasAxis ? 0 : MARGIN.top }}
        accessibilityLayer={false}
      >
        <CartesianGrid stroke="var(--color-line)" syncWithTicks />
        <XAxis
          {...AXIS}
          hide={!hasAxis}
          type="number"
          dataKey="at"
          domain={[from, to]}
          interval={0}
          height={AXIS_HEIGHT}
          ticks={ticksAcross(from, to, width)}
          tickFormatter={formatTick}
        />
        <YAxis
          {...AXIS}
          type="number"
          width={LABEL_WIDTH}
          domain={[0, top]}
          interval={0}
          ticks={hasAxis ? [0, top / 2, top] : [0, top]}
          tickFormatter={(value: number) =>
            value ? FORMATS[unit](value).replace(' ', '\u00a0') : '0'
          }
        />
        {restarts.map((at) => (
          <ReferenceLine key={at} x={at} stroke="var(--color-faint)" strokeDasharray="1 3" />
        ))}
        {showsLimit && (
          <ReferenceLine
            y={limit}
            stroke="var(--color-critical-fill)"
            strokeOpacity={0.7}
            strokeDasharray="2 3"
          />
        )}
        {lines.map(drawLine)}
      </ComposedChart>
    </ResponsiveContainer>
  );
});
