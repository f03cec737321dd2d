import { clsx } from 'clsx';
import { useQueryState } from 'nuqs';
import type { ReactNode } from 'react';
import { SharedCursor } from '@/components/charts/cursor';
import { CursorTime } from '@/components/charts/cursor-time';
import { MetricChart } from '@/components/charts/metric-chart';
import { CHART_HINT, RangeControls } from '@/components/charts/range-controls';
import { SELECT_STYLE } from '@/components/ui/field-style';
import { Section } from '@/components/ui/section';
import type { ControllerDetail } from '@/lib/features/controllers/controllers';

export function ControllerCharts({
  charts,
  range,
  restarts,
  pods,
  metricsSource,
}: ControllerDetail): ReactNode {
  const [pod, setPod] = useQueryState('pod');
  const controls = (
    <div className="flex max-w-full flex-wrap items-center gap-2">
      {pods.length > 1 && (
        <select
          aria-label="Pod"
          value={pod ?? ''}
          onChange={(event) => void setPod(event.target.value || null)}
          className={SELECT_STYLE}
        >
          <option value="">Highest of all pods</option>
          {pods.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <RangeControls shown={range} />
    </div>
  );
  return (
    <Section title="Metrics" aside={controls}>
      <SharedCursor>
        <div className="grid gap-3 md:grid-cols-2">
          {charts.map((chart, index) => (
            <div
              key={chart.title}
              className={clsx('min-w-0 card pt-3 pb-1', index === 0 && 'md:col-span-2')}
            >
              <MetricChart
                chart={chart}
                restarts={restarts}
                height={index === 0 ? 'h-48' : 'h-32'}
              />
            </div>
          ))}
        </div>
        <p className="text-xs wrap-anywhere text-faint">
          <CursorTime>
            {CHART_HINT}
            {restarts.length > 0 && ' Vertical dotted lines mark restarts.'} Source: {metricsSource}
            .
          </CursorTime>
        </p>
      </SharedCursor>
    </Section>
  );
}
