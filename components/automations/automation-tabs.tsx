import { Activity, Boxes } from 'lucide-react';
import { parseAsStringLiteral, useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { AppTable } from '@/components/apps/app-table';
import { LeadTimeChart } from '@/components/apps/trace/lead-time-chart';
import { ObjectTable } from '@/components/objects/object-table';
import { EntryList } from '@/components/timeline/entry-list';
import { SegmentedControl } from '@/components/ui/segmented-control';
import { CopyButton } from '@/components/ui/command';
import { Empty } from '@/components/ui/empty';
import { HealthLabel } from '@/components/ui/health';
import { Age } from '@/components/ui/live/clock';
import { pageParameter, Pager } from '@/components/ui/pager';
import type { AutomationDetail, EventRow } from '@/lib/features/automations/automation';
import type { TimelineItem } from '@/lib/features/timeline/schema';
import { numeral } from '@/lib/text/words';
import { AutomationLogPanel } from './automation-log';

const TABS = ['history', 'apps', 'lead-time', 'sources', 'events', 'log', 'yaml'] as const;
const PARAMETERS = { tab: parseAsStringLiteral(TABS).withDefault('history'), page: pageParameter };

type Tab = (typeof TABS)[number];
type Props = { detail: AutomationDetail; entries: TimelineItem[] };

function EventList({ events }: { events: EventRow[] }): ReactNode {
  if (events.length === 0) {
    return (
      <Empty icon={Activity} title="No Events">
        Kubernetes keeps Events for about an hour. An automation that is stuck in a run creates no
        Events.
      </Empty>
    );
  }
  return (
    <ul className="divide-y text-sm">
      {events.map(({ id, warning, reason, message, count, at }) => (
        <li key={id} className="px-4 py-2.5">
          <p className="flex gap-2 text-faint">
            <HealthLabel level={warning ? 'warning' : 'info'} label={reason} />
            <span className="flex-1">{count > 1 && `${numeral(count)} times`}</span>
            <Age at={at} />
          </p>
          <p className="mt-0.5 pl-5 font-mono text-xs wrap-anywhere whitespace-pre-line text-soft">
            {message}
          </p>
        </li>
      ))}
    </ul>
  );
}

function Panel({ tab, detail, entries }: Props & { tab: Tab }): ReactNode {
  switch (tab) {
    case 'history':
      return <EntryList items={entries} />;
    case 'apps':
      if (detail.policies.total > 0)
        return (
          <>
            <AppTable apps={detail.policies.items} />
            <Pager list={detail.policies} />
          </>
        );
      return (
        <Empty icon={Boxes} title="This automation updates no apps">
          An automation uses only the image policies that are in its own namespace and match its
          label selector.
        </Empty>
      );
    case 'lead-time':
      return <LeadTimeChart {...detail.leadTimes} />;
    case 'sources':
      if (detail.sources.total > 0)
        return <ObjectTable list={detail.sources} caption={({ noun }) => noun} />;
      return (
        <Empty icon={Boxes} title="No sources found">
          GitRepository {detail.git.source} does not exist, or cannot be read.
        </Empty>
      );
    case 'events':
      return <EventList events={detail.events} />;
    case 'log':
      return (
        <AutomationLogPanel
          cluster={detail.cluster}
          namespace={detail.namespace}
          name={detail.name}
        />
      );
    case 'yaml':
      return (
        <div className="relative">
          <pre
            tabIndex={0}
            className="overflow-x-auto p-4 text-xs leading-5 text-soft -outline-offset-2"
          >
            {detail.yaml}
          </pre>
          <div className="absolute top-2 right-2">
            <CopyButton text={detail.yaml} label="Copy the YAML" />
          </div>
        </div>
      );
  }
}

export function AutomationTabs(props: Props): ReactNode {
  const [{ tab }, setQuery] = useQueryStates(PARAMETERS);
  const { policies, sources, events } = props.detail;
  const options: { value: Tab; label: string; total?: number }[] = [
    { value: 'history', label: 'History' },
    { value: 'apps', label: 'Apps', total: policies.total },
    { value: 'lead-time', label: 'Lead time' },
    { value: 'sources', label: 'Sources', total: sources.total },
    { value: 'events', label: 'Events', total: events.length },
    { value: 'log', label: 'Log' },
    { value: 'yaml', label: 'YAML' },
  ];
  return (
    <section aria-label="Details" className="space-y-3">
      <SegmentedControl
        label="Show"
        value={tab}
        options={options}
        onChange={(chosen) => void setQuery({ tab: chosen, page: 1 })}
      />
      <div className="overflow-hidden card">
        <Panel tab={tab} {...props} />
      </div>
    </section>
  );
}
