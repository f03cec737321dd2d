'use client';

import { CircleCheck, EyeOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty } from '@/components/ui/empty';
import { usePageView } from '@/components/ui/live/use-view';
import { PageTitle, Section } from '@/components/ui/section';
import type { AdvicePage } from '@/lib/features/advice/advice';
import { AdviceItem } from './advice-item';
import { WhatIfPanel } from './what-if-panel';

export function AdviceScreen({ initial }: { initial: AdvicePage }): ReactNode {
  const { groups, whatIf, hasObjects, showCluster } = usePageView('advice', initial);
  return (
    <>
      <PageTitle title="Advice">
        Suggested changes to Flux settings that cause unnecessary load or delay updates.
      </PageTitle>
      <Section title="Suggestions, most useful first" total={groups.length || undefined}>
        {groups.length > 0 ? (
          <ul className="divide-y card">
            {groups.map((group, index) => (
              <AdviceItem
                key={group.key}
                group={group}
                isFirst={index === 0}
                showCluster={showCluster}
              />
            ))}
          </ul>
        ) : (
          <div className="card">
            {hasObjects ? (
              <Empty icon={CircleCheck} title="Nothing to tune">
                Tagtrail found no interval, timeout or worker count that needs changing.
              </Empty>
            ) : (
              <Empty icon={EyeOff} title="Nothing to check yet">
                Advice appears once Tagtrail can read an automation or an image repository.
              </Empty>
            )}
          </div>
        )}
      </Section>
      {whatIf.sections.length > 0 && <WhatIfPanel {...whatIf} />}
    </>
  );
}
