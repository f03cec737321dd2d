import dynamic from 'next/dynamic';
import type { ReactNode } from 'react';
import { SharedCursor } from '@/components/charts/cursor';
import { CursorTime } from '@/components/charts/cursor-time';
import { MetricChart } from '@/components/charts/metric-chart';
import { Plot } from '@/components/charts/plot';
import { CHART_HINT, RangeControls } from '@/components/charts/range-controls';
import { ChartLoading, NotLoaded } from '@/components/ui/not-loaded';
import { Section } from '@/components/ui/section';
import type { AutomationPage } from '@/lib/features/automations/automation';
import { numeral } from '@/lib/text/words';

const TimelineChart = dynamic(
  () =>
    import('./timeline-chart').then(
      (module) => module.TimelineChart,
      () => NotLoaded,
    ),
  { ssr: false, loading: ChartLoading },
);

const LABEL =
  "Timeline of runs, pushes, new tags, deploys, failures, stalls, restarts and people's actions. The history below lists the same entries.";

export function TimelineSection({
  timeline,
  charts,
}: Pick<AutomationPage, 'timeline' | 'charts'>): ReactNode {
  const { items, total, recordedFrom } = timeline;
  const hasGaps = recordedFrom > timeline.from || items.some(({ type }) => type === 'gap');
  const hasLanes = items.length > 0 || charts.length === 0;
  return (
    <Section title="Timeline" aside={<RangeControls shown={timeline} />}>
      <div className="space-y-2 card py-3">
        <SharedCursor>
          {hasLanes ? (
            <>
              <Plot {...timeline} label={LABEL} className="h-69">
                <TimelineChart timeline={timeline} />
              </Plot>
              {charts.map((chart) => (
                <MetricChart key={chart.title} chart={chart} height="h-14" hasAxis={false} />
              ))}
            </>
          ) : (
            <div className="grid gap-y-4 md:grid-cols-2">
              {charts.map((chart) => (
                <MetricChart key={chart.title} chart={chart} height="h-32" />
              ))}
            </div>
          )}
          <p className="px-4 text-xs text-faint">
            <CursorTime>
              {CHART_HINT}
              {hasLanes &&
                hasGaps &&
                ' Striped areas are times when Tagtrail was not monitoring the cluster.'}
              {total > items.length &&
                ` Showing the newest ${numeral(items.length)} of ${numeral(total)} entries; zoom in for the rest.`}
            </CursorTime>
          </p>
        </SharedCursor>
      </div>
    </Section>
  );
}
