'use client';

import { Search, Webhook } from 'lucide-react';
import { parseAsString, useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { BlindSpots } from '@/components/findings/blind-spots';
import { Empty } from '@/components/ui/empty';
import { FilterBox } from '@/components/ui/filter-box';
import { usePageView } from '@/components/ui/live/use-view';
import { pageParameter } from '@/components/ui/pager';
import { PageTitle, Section } from '@/components/ui/section';
import { Term } from '@/components/ui/term';
import type { ReceiversPage } from '@/lib/features/receivers/receivers';
import { numeral } from '@/lib/text/words';
import { CoverageTable } from './coverage-table';
import { ReceiverItem } from './receiver-item';

const PARAMETERS = { q: parseAsString.withDefault(''), page: pageParameter };

export function ReceiversScreen({ initial }: { initial: ReceiversPage }): ReactNode {
  const { receivers, coverage, blindSpots, showCluster } = usePageView('receivers', initial);
  const [{ q }, setQuery] = useQueryStates(PARAMETERS);
  const { all, firing, configured } = coverage;
  const tally = (
    <p className="text-sm text-faint">
      {numeral(firing)} receiving webhooks, {numeral(configured)} configured but none seen,{' '}
      {numeral(all - firing - configured)} polling only
    </p>
  );
  return (
    <>
      <div className="flex justify-between gap-4 max-sm:flex-col sm:items-end">
        <PageTitle title="Receivers">
          A <Term id="receiver">Receiver</Term> accepts webhooks for Flux. It can report Ready even
          when it is broken, so Tagtrail checks each step that a webhook passes through.
        </PageTitle>
        <FilterBox
          label="Filter by name or host"
          value={q}
          onChange={(text) => void setQuery({ q: text, page: 1 })}
        />
      </div>
      {blindSpots.length > 0 && <BlindSpots spots={blindSpots} showCluster={showCluster} />}
      {(receivers.total > 0 || !q) && (
        <Section title="Checks" total={receivers.total || undefined}>
          {receivers.items.map((receiver) => (
            <ReceiverItem key={receiver.key} receiver={receiver} showCluster={showCluster} />
          ))}
          {receivers.total > receivers.items.length && (
            <p className="text-sm text-faint">
              And {numeral(receivers.total - receivers.items.length)} more. Filter by name to see
              them.
            </p>
          )}
          {receivers.total === 0 && (
            <div className="card">
              <Empty icon={Webhook} title="No Receivers found">
                With a Receiver, Flux notices a push immediately instead of at its next poll. You
                can add a Receiver for any source below.
              </Empty>
            </div>
          )}
        </Section>
      )}
      {(coverage.total > 0 || receivers.total === 0) && (
        <Section title={<Term id="source">Sources</Term>} total={all} aside={all > 0 && tally}>
          <div className="overflow-hidden card">
            {coverage.total > 0 ? (
              <CoverageTable coverage={coverage} showCluster={showCluster} />
            ) : (
              <Empty icon={Search} title={q ? 'Nothing matches' : 'No sources found'}>
                {q
                  ? 'Try another name or host.'
                  : 'Image repositories appear here, along with the Git repositories that their new tags are committed to.'}
              </Empty>
            )}
          </div>
        </Section>
      )}
    </>
  );
}
