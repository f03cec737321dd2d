import type { ReactNode } from 'react';
import {
  Bar,
  CartesianGrid,
  ComposedChart,
  Line,
  ResponsiveContainer,
  Tooltip,
  XAxis,
  YAxis,
} from 'recharts';
import { AXIS, AXIS_HEIGHT, MARGIN } from '@/components/charts/plot';
import type { FleetReport } from '@/lib/features/report/schema';
import { axisTop } from '@/lib/text/value-scale';
import { count, numeral } from '@/lib/text/words';
import { formatSeconds } from './headline-figures';

type Day = FleetReport['days'][number];

const DAY_NAME = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  timeZone: 'UTC',
});
const nameOfDay = (day: string): string => DAY_NAME.format(new Date(day));

function DayTooltip({ payload }: { payload?: readonly { payload?: Day }[] }): ReactNode {
  const day = payload?.[0]?.payload;
  return (
    day && (
      <div className="floating rounded-lg px-3 py-2 text-xs">
        <p className="font-medium">{nameOfDay(day.day)}</p>
        <p className="text-soft">
          {count(day.releases, 'release')}, {count(day.incidents, 'incident')}
        </p>
        {day.median !== null && (
          <p className="text-soft">
            Median {formatSeconds(day.median)}, p95 {formatSeconds(day.p95)}
          </p>
        )}
      </div>
    )
  );
}

/**
 * The ticks of the lead time axis, in seconds. The axis is logarithmic, because one very slow day would
 * otherwise flatten all the other days.
 */
const TIME_TICKS = [1, 10, 60, 600, 3600, 21_600, 86_400, 604_800, 3_456_000];

export function DayChart({
  days,
  shows,
}: {
  days: Day[];
  shows: 'releases' | 'lead-time';
}): ReactNode {
  const isCount = shows === 'releases';
  const highest = Math.max(1, ...days.map((day) => (isCount ? day.releases : (day.p95 ?? 0))));
  const top = axisTop(highest, 'count');
  const ticks = isCount
    ? [0, top / 2, top]
    : TIME_TICKS.filter((_, index) => (TIME_TICKS[index - 1] ?? 0) <= highest);
  const line = { dot: days.length < 10, isAnimationActive: false, connectNulls: true };
  return (
    <ResponsiveContainer>
      <ComposedChart data={days} margin={MARGIN} accessibilityLayer={false}>
        <CartesianGrid stroke="var(--color-line)" vertical={false} syncWithTicks />
        <XAxis
          {...AXIS}
          dataKey="day"
          height={AXIS_HEIGHT}
          minTickGap={32}
          tickFormatter={nameOfDay}
        />
        <YAxis
          {...AXIS}
          width={60}
          scale={isCount ? 'linear' : 'log'}
          allowDataOverflow
          domain={[isCount ? 0 : 1, ticks.at(-1) ?? top]}
          ticks={ticks}
          tickFormatter={(value: number) =>
            isCount || value === 0 ? numeral(value) : formatSeconds(value).replace(' ', '\u00a0')
          }
        />
        <Tooltip
          cursor={{ stroke: 'var(--color-line-strong)' }}
          isAnimationActive={false}
          content={<DayTooltip />}
        />
        {isCount && (
          <Bar
            dataKey="releases"
            fill="var(--color-accent)"
            fillOpacity={0.8}
            radius={[2, 2, 0, 0]}
            maxBarSize={32}
            isAnimationActive={false}
          />
        )}
        {!isCount && <Line {...line} dataKey="p95" stroke="var(--color-faint)" strokeWidth={1} />}
        {!isCount && (
          <Line {...line} dataKey="median" stroke="var(--color-accent)" strokeWidth={2} />
        )}
      </ComposedChart>
    </ResponsiveContainer>
  );
}
