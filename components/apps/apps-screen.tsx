'use client';

import { Boxes, Search } from 'lucide-react';
import Link from 'next/link';
import { parseAsString, parseAsStringLiteral, useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { SegmentedControl } from '@/components/ui/segmented-control';
import { Empty } from '@/components/ui/empty';
import { FilterBox } from '@/components/ui/filter-box';
import { useFilteredPath } from '@/components/ui/live/fleet-filter';
import { usePageView } from '@/components/ui/live/use-view';
import { pageParameter, Pager } from '@/components/ui/pager';
import { PageTitle } from '@/components/ui/section';
import { Term } from '@/components/ui/term';
import { STATE_ORDER } from '@/lib/analysis/trace/state-order';
import type { AppsPage } from '@/lib/features/apps/app-list';
import { APP_STATES } from '@/lib/features/apps/app-states';
import { StateLegend } from './app-state';
import { AppTable } from './app-table';

const PARAMETERS = {
  state: parseAsStringLiteral(['all', ...STATE_ORDER]).withDefault('all'),
  q: parseAsString.withDefault(''),
  page: pageParameter,
};

function NoApps({ total }: { total: number }): ReactNode {
  return total === 0 ? (
    <Empty icon={Boxes} title="No apps found">
      Each Flux ImagePolicy appears here as an app. If you expected to see some, check the owner and
      environment filters at the top of the page.
    </Empty>
  ) : (
    <Empty icon={Search} title="Nothing matches">
      Try another state, name, image, tag, commit, owner or environment.
    </Empty>
  );
}

export function AppsScreen({ initial }: { initial: AppsPage }): ReactNode {
  const { total, counts, apps, showCluster, filteredTo } = usePageView('apps', initial);
  const [{ state, q }, setQuery] = useQueryStates(PARAMETERS);
  const pathTo = useFilteredPath();
  const present = STATE_ORDER.filter((each) => counts[each] > 0 || each === state);
  return (
    <>
      <PageTitle title="Apps by policy">
        Each <Term id="app">app</Term> is one image policy. See how far its newest tag has got, and
        where it has stopped.
      </PageTitle>
      <div className="space-y-3">
        {filteredTo && (
          <p className="text-sm wrap-anywhere text-soft">
            Showing only the apps {filteredTo}.{' '}
            <Link href={pathTo('/apps')} className="link underline">
              Show all apps
            </Link>
          </p>
        )}
        <div className="flex justify-between gap-2 max-md:flex-col">
          <SegmentedControl
            label="State"
            value={state}
            options={[
              { value: 'all', label: 'All', total },
              ...present.map((each) => ({
                value: each,
                label: APP_STATES[each].label,
                total: counts[each],
              })),
            ]}
            onChange={(chosen) => void setQuery({ state: chosen, page: 1 })}
          />
          <FilterBox
            label="Filter by name, tag or owner"
            value={q}
            onChange={(text) => void setQuery({ q: text, page: 1 })}
          />
        </div>
        <div className="card">
          {apps.total > 0 ? (
            <AppTable apps={apps.items} showCluster={showCluster} />
          ) : (
            <NoApps total={total} />
          )}
          <Pager list={apps} />{' '}
        </div>{' '}
        <StateLegend states={present} />
      </div>
    </>
  );
}
