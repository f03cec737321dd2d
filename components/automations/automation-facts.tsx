import Link from 'next/link';
import type { ReactNode } from 'react';
import { Age, ExactTime, OptionalAge, useNow } from '@/components/ui/live/clock';
import { Facts } from '@/components/ui/section';
import type { AutomationDetail } from '@/lib/features/automations/automation';
import { formatAge, formatDuration, SECOND } from '@/lib/text/time';

function NextRun({
  detail: { nextRunAt, suspended, findingCodes },
}: {
  detail: AutomationDetail;
}): ReactNode {
  const now = useNow();
  const isFailing = findingCodes.includes('automation-failing');
  if (!nextRunAt)
    return <span className="text-faint">{suspended ? 'When resumed' : 'Not known'}</span>;
  const wait = Date.parse(nextRunAt) - now;
  const phrase =
    wait > 0
      ? `${isFailing ? 'Within' : 'In'} ${formatAge(wait)}`
      : wait > -10 * SECOND
        ? 'Now'
        : `${formatAge(-wait)} late`;
  return <ExactTime at={nextRunAt}>{phrase}</ExactTime>;
}

export function AutomationFactsCard({ detail }: { detail: AutomationDetail }): ReactNode {
  const { lastRunAt, lastPushAt, lastPushCommit, intervalSeconds, git, controller } = detail;
  const lastPush = lastPushCommit && (
    <>
      <code className="mr-1.5 text-xs">{lastPushCommit.slice(0, 7)}</code>
      {lastPushAt && <Age at={lastPushAt} />}
    </>
  );
  return (
    <div className="card">
      <Facts
        facts={[
          ['Last run', <OptionalAge key="run" at={lastRunAt} otherwise="Never" />],
          ['Next run', <NextRun key="next" detail={detail} />],
          [
            'Interval',
            intervalSeconds === null ? 'Invalid' : formatDuration(intervalSeconds * SECOND),
          ],
          ['Last push', lastPush ?? 'Never'],
          [
            'Source',
            <span key="source" title={git.url ?? undefined}>
              {git.source}
            </span>,
          ],
          ['Branch', git.branch ?? 'Not known'],
          ['Path', git.path],
          [
            'Controller',
            controller?.href ? (
              <Link key="controller" href={controller.href} prefetch={false} className="link">
                {controller.version ?? controller.name}
              </Link>
            ) : (
              (controller?.version ?? 'Not known')
            ),
          ],
        ]}
      />
    </div>
  );
}
