'use client';

import { Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { ProblemList } from '@/components/findings/problem-list';
import { ShareButton } from '@/components/share/share-button';
import { buttonStyle } from '@/components/ui/button-style';
import { lazyDialog } from '@/components/ui/lazy-dialog';
import { usePageView } from '@/components/ui/live/use-view';
import { ObjectName } from '@/components/ui/object-name';
import { PageHeader } from '@/components/ui/page-header';
import { Section } from '@/components/ui/section';
import { SegmentedControl } from '@/components/ui/segmented-control';
import { KnownTags } from '@/components/ui/tag-name';
import { Term } from '@/components/ui/term';
import type { AppDetail, AppPage } from '@/lib/features/apps/app';
import { APP_STATES } from '@/lib/features/apps/app-states';
import { MarkerList } from './marker-list';
import { PinBanner } from './pin-banner';
import { RolloutTable } from './rollout-table';
import { TagExplainer } from './tags/tag-explainer';
import { usePin } from './tags/use-pin';
import { LeadTimeChart } from './trace/lead-time-chart';
import { TraceCard } from './trace/trace-card';

const RollbackDialog = lazyDialog(
  async () => (await import('./tags/rollback-dialog')).RollbackDialog,
);

function AppActions({
  cluster,
  namespace,
  name,
  controls,
  reconcileChain,
  problems,
  choice: { rollBackTo },
}: AppDetail): ReactNode {
  const [, setPin] = usePin();
  // If a problem needs a rollback or an edit in Git, that fix is the page's main action.
  const hasOtherFix = problems.some(({ members: [lead] }) => lead.rollBack ?? lead.changeVersion);
  const toggle = controls?.suspended ? 'resume' : 'suspend';
  return (
    <div className="shrink-0 space-y-1.5">
      <div className="grid grid-cols-2 flex-wrap gap-2 sm:flex md:justify-end cramped:grid-cols-1">
        {controls && (
          <>
            <ActionButton
              verb="reconcileChain"
              controls={controls}
              {...reconcileChain}
              variant={hasOtherFix ? 'secondary' : 'primary'}
            />
            <ActionButton verb={toggle} controls={controls} {...controls.actions[toggle]} />
          </>
        )}
        {rollBackTo && (
          <button type="button" className={buttonStyle()} onClick={() => setPin(rollBackTo)}>
            <Undo2 aria-hidden />
            Roll back
          </button>
        )}
        <ShareButton subject="app" cluster={cluster} namespace={namespace} name={name} />
      </div>
      <p className="text-xs text-faint md:text-right">
        {reconcileChain.refusal ??
          'Reconcile looks for new tags now, and deploys the tag that the policy selects.'}
      </p>
    </div>
  );
}

/** Lists the problems that the trace does not already show. */
function OtherProblems({ problems, shown, href }: AppDetail): ReactNode {
  const others = problems.filter(({ key }) => !shown.problemKeys.includes(key));
  return (
    others.length > 0 && (
      <Section title={others.length < problems.length ? 'Other problems' : 'Problems'}>
        <ProblemList problems={others} currentHref={href} />
      </Section>
    )
  );
}

function LeadTimeSection({ leadTimes, environmentLeadTimes, shown }: AppDetail): ReactNode {
  const [chosen, setChosen] = useState<string | null>(null);
  const own =
    environmentLeadTimes.find(({ environment }) => environment === (chosen ?? shown.environment)) ??
    environmentLeadTimes[0];
  return (
    <Section
      title={<Term id="lead-time">Lead time</Term>}
      aside={
        own && (
          <div className="-my-1.5 flex max-w-full">
            <SegmentedControl
              label="Lead time in"
              value={own.environment}
              options={environmentLeadTimes.map(({ environment }) => ({
                value: environment,
                label: environment,
              }))}
              onChange={setChosen}
            />
          </div>
        )
      }
    >
      <div className="card">
        <LeadTimeChart {...(own ?? leadTimes)} />
      </div>
    </Section>
  );
}

export function AppScreen({ initial }: { initial: AppPage }): ReactNode {
  const { cluster, namespace, name } = initial;
  const { detail } = usePageView('app', initial, { cluster, namespace, name });
  const [pin, setPin] = usePin();
  return (
    <KnownTags value={detail?.builds ?? []}>
      <div className="space-y-4">
        <PageHeader
          parent={{ href: '/apps', label: 'Apps' }}
          cluster={cluster}
          title={<ObjectName namespace={namespace} name={name} />}
          health={detail?.badge ?? APP_STATES.unknown}
          until={detail?.controls?.resumesAt}
        >
          {detail && <AppActions {...detail} />}
        </PageHeader>
        {detail?.pinHold && <PinBanner pin={detail.pinHold} />}
        {detail ? (
          <TraceCard detail={detail} />
        ) : (
          <p className="card p-4 text-soft">
            This app’s image policy has been deleted, or Tagtrail cannot read it at the moment.
          </p>
        )}
      </div>
      {detail && (
        <>
          {pin && (
            <RollbackDialog
              key={pin}
              detail={detail}
              initialTag={pin}
              onClose={() => setPin(null)}
            />
          )}
          <OtherProblems {...detail} />
          <TagExplainer {...detail} />
          {detail.markers && (
            <Section
              title={<Term id="marker">Markers</Term>}
              total={detail.markers.total || undefined}
            >
              <div className="card">
                <MarkerList {...detail.markers} />
              </div>
            </Section>
          )}
          <div className="grid gap-x-6 gap-y-8 *:min-w-0 lg:grid-cols-2">
            <LeadTimeSection {...detail} />
            <Section title="Recent tags">
              <div className="card">
                <RolloutTable rollouts={detail.rollouts} />
              </div>
            </Section>
          </div>
        </>
      )}
    </KnownTags>
  );
}
