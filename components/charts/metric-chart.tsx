import { clsx } from 'clsx';
import dynamic from 'next/dynamic';
import type { ReactNode } from 'react';
import { ChartLoading, NotLoaded } from '@/components/ui/not-loaded';
import type { Chart, ChartSeries } from '@/lib/features/charts/charts';
import { FORMATS } from '@/lib/text/value-scale';
import { useCursor } from './cursor';
import { Plot } from './plot';

const ChartDrawing = dynamic(
  () =>
    import('./chart-drawing').then(
      (module) => module.ChartDrawing,
      () => NotLoaded,
    ),
  { ssr: false, loading: ChartLoading },
);

const SWATCHES: Record<ChartSeries['role'] | 'limit', string> = {
  main: 'border-t-2 border-accent',
  second: 'border-t-2 border-faint',
  forecast: 'border-t-2 border-dashed border-ink',
  limit: 'border-t-2 border-dotted border-critical-fill',
};

/** How far the cursor may be from a point and still show its value, as a fraction of the time range. */
const MAX_CURSOR_DISTANCE = 0.02;

function valueAt(
  { from, to }: Chart,
  { points }: ChartSeries,
  at: number | undefined,
): number | null {
  const target = at ?? points.at(-1)?.at ?? to;
  const [nearest] = points.toSorted((a, b) => Math.abs(a.at - target) - Math.abs(b.at - target));
  return nearest && Math.abs(nearest.at - target) <= (to - from) * MAX_CURSOR_DISTANCE
    ? nearest.value
    : null;
}

function LegendItem({
  role,
  label,
  value,
}: {
  role: keyof typeof SWATCHES;
  label: string;
  value?: string;
}): ReactNode {
  return (
    <li className="flex items-center gap-1.5">
      {label && <span className={clsx('w-3', SWATCHES[role])} />}
      {label}
      <span className="font-medium text-ink tabular-nums">{value}</span>
    </li>
  );
}

type Props = { chart: Chart; height: string; hasAxis?: boolean; restarts?: number[] };

/**
 * A chart with a legend. The legend shows each line's value at the cursor, or its latest value if there is no
 * cursor.
 */
export function MetricChart({ chart, height, hasAxis = true, restarts }: Props): ReactNode {
  const [cursor] = useCursor();
  const { title, unit, lines, limit, whenEmpty } = chart;
  const format = (value: number | null): string => (value === null ? '–' : FORMATS[unit](value));
  return (
    <figure className="min-w-0">
      <figcaption className="flex flex-wrap items-center justify-between gap-x-4 px-4 pb-1.5 text-xs text-faint">
        <span className={clsx('font-medium', hasAxis ? 'text-sm text-ink' : 'text-soft')}>
          {title}
        </span>
        <ul className="flex flex-wrap gap-x-4">
          {lines.map((line) => (
            <LegendItem
              key={line.label}
              {...line}
              value={
                line.role === 'forecast' ? undefined : format(valueAt(chart, line, cursor?.at))
              }
            />
          ))}
          {limit !== null && <LegendItem role="limit" label="Limit" value={format(limit)} />}
        </ul>
      </figcaption>
      {lines.length === 0 ? (
        <p className={clsx('grid place-items-center pb-4 text-sm text-faint', height)}>
          {whenEmpty}
        </p>
      ) : (
        <Plot {...chart} label={`Chart: ${title}`} hasAxis={hasAxis} className={height}>
          <ChartDrawing chart={chart} restarts={restarts} hasAxis={hasAxis} />
        </Plot>
      )}
    </figure>
  );
}
