'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { ProblemList } from '@/components/findings/problem-list';
import { usePageView } from '@/components/live/use-view';
import { EntryList } from '@/components/timeline/entry-list';
import { TimelineSection } from '@/components/timeline/timeline-section';
import { HealthLabel } from '@/components/ui/health';
import { ObjectName } from '@/components/ui/object-name';
import type { AutomationPage } from '@/lib/views/automation';
import type { Health } from '@/lib/views/levels';
import { AutomationActions } from './automation-actions';
import { AutomationFacts } from './automation-facts';
import { AutomationTabs } from './automation-tabs';

const ABSENCES: Record<'deleted' | 'unseen', { health: Health; text: string }> = {
  deleted: {
    health: { level: 'suspended', label: 'Deleted' },
    text: 'This automation no longer exists. Its history is kept.',
  },
  unseen: {
    health: { level: 'unknown', label: 'Unknown' },
    text: 'Tagtrail cannot see this automation at the moment. Any history it has is below.',
  },
};

export function AutomationScreen({ initial }: { initial: AutomationPage }): ReactNode {
  const { cluster, namespace, name } = initial;
  const { detail, timeline, charts } = usePageView('automation', initial, {
    cluster,
    namespace,
    name,
  });
  const isPresent = typeof detail === 'object';
  return (
    <>
      <div className="space-y-4">
        <header className="flex justify-between gap-4 max-md:flex-col md:items-end">
          <div className="min-w-0 md:pb-1">
            <p className="text-sm wrap-anywhere text-faint">
              <Link href="/" className="hover:text-ink">
                Automations
              </Link>{' '}
              on {cluster}
            </p>
            <div className="mt-0.5 flex flex-wrap items-center gap-x-3 gap-y-1">
              <h1 className="text-2xl font-semibold tracking-tight">
                <ObjectName namespace={namespace} name={name} />
              </h1>
              <HealthLabel {...(isPresent ? detail : ABSENCES[detail]).health} isPill />
            </div>
          </div>
          {isPresent && <AutomationActions detail={detail} />}
        </header>
        {isPresent && detail.problems.length > 0 && (
          <section>
            <h2 className="sr-only">Problems</h2>
            <ProblemList problems={detail.problems} currentHref={detail.href} />
          </section>
        )}
        {isPresent ? (
          <AutomationFacts detail={detail} />
        ) : (
          <p className="card p-4 text-soft">{ABSENCES[detail].text}</p>
        )}
      </div>
      <TimelineSection timeline={timeline} charts={charts} />
      {isPresent ? (
        <AutomationTabs detail={detail} entries={timeline.items} />
      ) : (
        <div className="overflow-hidden card">
          <EntryList items={timeline.items} />
        </div>
      )}
    </>
  );
}
