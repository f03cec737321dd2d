'use client';

import { Cpu } from 'lucide-react';
import { useSearchParams } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { ControllerButton } from '@/components/actions/action-button';
import { BlindSpots } from '@/components/findings/blind-spots';
import { ProblemList } from '@/components/findings/problem-list';
import { Empty } from '@/components/ui/empty';
import { OptionalAge } from '@/components/ui/live/clock';
import { usePageView } from '@/components/ui/live/use-view';
import { ObjectName } from '@/components/ui/object-name';
import { Facts, PageTitle, Section } from '@/components/ui/section';
import { Term } from '@/components/ui/term';
import type { ControllerDetail, ControllersPage } from '@/lib/features/controllers/controllers';
import { capitalise } from '@/lib/text/words';
import { CaptureList } from './capture-list';
import { ControllerCards } from './controller-cards';
import { ControllerCharts } from './controller-charts';
import { PodTable } from './pod-table';

function SelectedController({ detail }: { detail: ControllerDetail }): ReactNode {
  const { namespace, name, href, controls, problems, pods, captures, metricsSource } = detail;
  const { refusal } = controls.actions.restart;
  return (
    <>
      <section className="space-y-3">
        <div className="flex justify-between gap-x-4 gap-y-2 max-md:flex-col md:items-center">
          <h2 className="text-lg font-semibold tracking-tight">
            <ObjectName namespace={namespace} name={name} />
          </h2>
          <div className="flex flex-wrap items-center gap-2">
            {refusal && (
              <p className="text-xs text-faint max-md:order-last max-md:w-full">{refusal}</p>
            )}
            <ControllerButton verb="capture" controls={controls} />
            <ControllerButton
              verb="restart"
              controls={controls}
              variant={problems.some(({ members }) => members[0].restart) ? 'primary' : 'secondary'}
            />
          </div>
        </div>
        {problems.length > 0 && <ProblemList problems={problems} currentHref={href} />}
        <div className="card">
          <Facts
            facts={[
              ['Version', detail.version ?? 'Not known'],
              [
                'Leader elected',
                <OptionalAge key="since" at={detail.leaderSince} otherwise="Not known" />,
              ],
              ['Watches', capitalise(detail.scope)],
              ['Workers', detail.workers],
              ['Maximum retry delay', detail.maxRetryDelay],
            ]}
          />
          {pods.length > 0 && <PodTable pods={pods} />}
        </div>
      </section>
      {metricsSource && <ControllerCharts {...detail} />}
      <Section
        title={<Term id="goroutine-dump">Goroutine dumps</Term>}
        total={captures.length || undefined}
      >
        <CaptureList captures={captures} />
      </Section>
    </>
  );
}

export function ControllersScreen({ initial }: { initial: ControllersPage }): ReactNode {
  // By default the server selects the least healthy controller. Remember that first selection, so that the
  // page does not switch to another controller when a restart fixes this one.
  const [first] = useState(initial.selected);
  const isChosen = useSearchParams().has('controller');
  const page = usePageView(
    'controllers',
    initial,
    first && !isChosen ? { cluster: first.slug, controller: first.key } : {},
  );
  const { selected, blindSpots, showCluster } = page;
  return (
    <>
      <div className="space-y-4">
        <PageTitle title="Controllers">
          Whether Flux’s <Term id="controller">controllers</Term> are stuck, leaking memory or short
          of resources.
        </PageTitle>
        {blindSpots.length > 0 && <BlindSpots spots={blindSpots} showCluster={showCluster} />}
        {selected ? (
          <ControllerCards {...page} />
        ) : (
          <div className="card">
            <Empty icon={Cpu} title="No controllers found">
              Flux’s controllers appear here once Tagtrail can read their Deployments.
            </Empty>
          </div>
        )}
      </div>
      {selected && <SelectedController key={selected.href} detail={selected} />}
    </>
  );
}
