'use client';

import { Boxes, CircleCheck, Search } from 'lucide-react';
import Link from 'next/link';
import { parseAsString, parseAsStringLiteral, useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { StateLegend } from '@/components/apps/app-state';
import { FreezeControls } from '@/components/holds/freeze-controls';
import { SegmentedControl } from '@/components/ui/segmented-control';
import { Empty } from '@/components/ui/empty';
import { FilterBox } from '@/components/ui/filter-box';
import { usePageView } from '@/components/ui/live/use-view';
import { pageParameter, Pager } from '@/components/ui/pager';
import { PageTitle } from '@/components/ui/section';
import { Term } from '@/components/ui/term';
import type { EnvironmentBasis } from '@/lib/analysis/fleet/environments';
import type { VersionsPage } from '@/lib/features/versions/versions-page';
import { listOf } from '@/lib/text/words';
import { VersionGrid } from './version-grid';

const PARAMETERS = {
  show: parseAsStringLiteral(['all', 'waiting', 'outdated']).withDefault('all'),
  q: parseAsString.withDefault(''),
  page: pageParameter,
};
const ENVIRONMENT_SOURCES: Record<EnvironmentBasis, string> = {
  config: 'the config file',
  namespace: 'the names of namespaces',
  folder: 'the names of overlay folders',
  cluster: 'the names of clusters',
};

export function VersionsScreen({ initial }: { initial: VersionsPage }): ReactNode {
  const page = usePageView('versions', initial);
  const { environments, bases, total, waiting, outdated, services } = page;
  const [{ show, q }, setQuery] = useQueryStates(PARAMETERS);
  const hasPromotion = services.items.some(({ cells }) =>
    cells.some(({ next }) => next?.isPromotion),
  );
  return (
    <>
      <PageTitle title="Apps by environment">
        The apps that use one image share a row. Compare the tags that run in each{' '}
        <Term id="environment">environment</Term>, and see what is ready to promote.
      </PageTitle>
      <div className="space-y-3">
        <FreezeControls environments={environments} />
        <div className="flex flex-wrap justify-between gap-2 pt-2">
          <SegmentedControl
            label="Show"
            value={show}
            options={[
              { value: 'all', label: 'All', total },
              { value: 'waiting', label: 'Waiting', total: waiting },
              { value: 'outdated', label: 'Outdated', total: outdated },
            ]}
            onChange={(chosen) => void setQuery({ show: chosen, page: 1 })}
          />
          <FilterBox
            label="Filter by name, tag or owner"
            value={q}
            onChange={(text) => void setQuery({ q: text, page: 1 })}
          />
        </div>
        <div className="overflow-hidden card">
          {services.total > 0 ? (
            <VersionGrid {...page} />
          ) : total === 0 ? (
            <Empty icon={Boxes} title="No images found">
              Each image that has a Flux ImagePolicy appears here. If you expected to see some,
              check the owner and environment filters at the top of the page.
            </Empty>
          ) : q ? (
            <Empty icon={Search} title="Nothing matches">
              Try another name, image, tag, owner or environment.
            </Empty>
          ) : show === 'outdated' ? (
            <Empty icon={CircleCheck} title="No newer versions found">
              Tagtrail knows of no version that is above a policy’s range. Flux lists only ten of an
              image’s tags, so{' '}
              <Link href="/docs/registries" prefetch={false} className="link underline">
                list your registries
              </Link>{' '}
              to have every tag checked.
            </Empty>
          ) : (
            <Empty icon={CircleCheck} title="Nothing is waiting">
              No tag is waiting to be deployed, or to be promoted from an earlier environment.
            </Empty>
          )}
          <Pager list={services} />
        </div>
        <StateLegend
          states={services.items
            .flatMap(({ cells }) => cells.map(({ state }) => state))
            .filter((state) => state !== 'running')}
        />
        {bases.length > 0 && (
          <p className="text-xs text-faint">
            {hasPromotion &&
              '“To promote” marks a newer tag that already runs in the previous environment. '}
            An outdated image has a newer version that its policy’s range leaves out, which may be
            deliberate. Environments are taken from{' '}
            {listOf(bases.map((basis) => ENVIRONMENT_SOURCES[basis]))}.{' '}
            <Link href="/docs/versions#environments" prefetch={false} className="link underline">
              How to define environments
            </Link>
          </p>
        )}
      </div>
    </>
  );
}
