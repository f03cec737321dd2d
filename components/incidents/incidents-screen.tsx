'use client';

import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { ShareList } from '@/components/share/share-list';
import { Empty } from '@/components/ui/empty';
import { usePageView } from '@/components/ui/live/use-view';
import { Pager } from '@/components/ui/pager';
import { PageTitle, Section } from '@/components/ui/section';
import { Term } from '@/components/ui/term';
import type { IncidentsPage } from '@/lib/features/incidents/incidents';
import { IncidentTable } from './incident-table';

export function IncidentsScreen({ initial }: { initial: IncidentsPage }): ReactNode {
  const { open, resolved, shares, showCluster } = usePageView('incidents', initial);
  return (
    <>
      <PageTitle title="Incidents">
        Tagtrail opens one <Term id="incident">incident</Term> for each root cause of a failure, and
        resolves it when the failure is over.
      </PageTitle>
      <Section title="Open" total={open.total || undefined}>
        <div className="overflow-hidden card">
          {open.total > 0 ? (
            <>
              <IncidentTable rows={open.items} showCluster={showCluster} />
              <Pager list={open} parameter="openPage" label="Pages of open incidents" />
            </>
          ) : (
            <Empty icon={CircleCheck} title="No incident is open">
              An incident opens when an automation stalls, an update fails or a Flux controller is
              unhealthy.
            </Empty>
          )}
        </div>
      </Section>
      {resolved.total > 0 && (
        <Section title="Ended" total={resolved.total}>
          <div className="overflow-hidden card">
            <IncidentTable rows={resolved.items} showCluster={showCluster} />
            <Pager list={resolved} />
          </div>
        </Section>
      )}
      {shares.total > 0 && (
        <Section title="Shared links" total={shares.total}>
          <ShareList shares={shares} />
        </Section>
      )}
    </>
  );
}
