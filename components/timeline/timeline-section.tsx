import { ZoomIn, ZoomOut } from 'lucide-react';
import dynamic from 'next/dynamic';
import { parseAsIsoDateTime, parseAsStringLiteral, useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { useNow } from '@/components/live/clock';
import { buttonStyle } from '@/components/ui/button-style';
import { Choices } from '@/components/ui/choices';
import { NotLoaded } from '@/components/ui/not-loaded';
import { Section } from '@/components/ui/section';
import type { AutomationPage } from '@/lib/views/automation';
import { RANGES } from '@/lib/views/levels';

const TimelineChart = dynamic(
  () =>
    import('./timeline-chart').then(
      (module) => module.TimelineChart,
      () => NotLoaded,
    ),
  {
    ssr: false,
    loading: () => <div className="ml-3 h-full rounded-lg bg-sunken motion-safe:animate-pulse" />,
  },
);

const PARAMETERS = {
  range: parseAsStringLiteral(RANGES).withDefault('24h'),
  from: parseAsIsoDateTime,
  to: parseAsIsoDateTime,
};
const RANGE_OPTIONS = RANGES.map((range) => ({ value: range, label: range }));

export function TimelineSection({ timeline }: Pick<AutomationPage, 'timeline'>): ReactNode {
  const now = useNow();
  const [{ range, from }, setQuery] = useQueryStates(PARAMETERS, { history: 'push' });
  const zoom = (start: number, end: number): void =>
    void setQuery({ from: new Date(start), to: new Date(end) });
  const scaleBy = (factor: number): void => {
    const length = (timeline.to - timeline.from) * factor;
    // A range that ends now keeps ending now.
    const end = from ? Math.min((timeline.from + timeline.to + length) / 2, now) : now;
    zoom(end - length, end);
  };
  const controls = (
    <div className="flex items-center gap-1">
      <button
        type="button"
        aria-label="Zoom in"
        className={buttonStyle('quiet')}
        onClick={() => scaleBy(0.5)}
      >
        <ZoomIn aria-hidden />
      </button>
      <button
        type="button"
        aria-label="Zoom out"
        className={buttonStyle('quiet', 'mr-1')}
        onClick={() => scaleBy(2)}
      >
        <ZoomOut aria-hidden />
      </button>
      <Choices
        label="Time range"
        value={from ? null : range}
        options={RANGE_OPTIONS}
        onChange={(chosen) => void setQuery({ range: chosen, from: null, to: null })}
      />
    </div>
  );
  const { items, total, recordedFrom } = timeline;
  const hasGaps = recordedFrom > timeline.from || items.some(({ type }) => type === 'gap');
  return (
    <Section title="Timeline" aside={controls}>
      <div className="card">
        <div className="h-62 pt-3 pr-1 pl-1">
          <TimelineChart timeline={timeline} onZoom={zoom} />
        </div>
        <p className="px-4 pt-1 pb-3 text-xs text-faint">
          Drag across the chart to zoom.
          {hasGaps && ' Hatching marks when Tagtrail was not watching.'}
          {total > items.length &&
            ` Showing the newest ${items.length} of ${total} entries; zoom in for the rest.`}
        </p>
      </div>
    </Section>
  );
}
