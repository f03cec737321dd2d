import { clsx } from 'clsx';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { Age } from '@/components/ui/live/clock';
import { ObjectName } from '@/components/ui/object-name';
import type { AppRow } from '@/lib/features/apps/app-list';
import { capitalise } from '@/lib/text/words';
import { StateLabel } from './app-state';
import { chooseStageStyles } from './trace/stage-styles';

function Progress({ states, currentStage }: AppRow): ReactNode {
  const isDone = currentStage?.state === 'done';
  return (
    <>
      <div aria-hidden className="flex h-5 items-center gap-0.5">
        {chooseStageStyles(states).map(({ bar }, index) => (
          <span key={index} className={clsx('h-1.5 w-4 rounded-full sm:w-6', bar)} />
        ))}
      </div>
      {currentStage && (
        <p className="text-xs text-faint">
          {isDone
            ? capitalise(currentStage.name)
            : `Not ${currentStage.name === 'running' ? 'rolled out' : currentStage.name}`}
          {currentStage.at && (
            <>
              {' '}
              {(!isDone || currentStage.name === 'running') && 'for '}
              <Age at={currentStage.at} isBare={!isDone || currentStage.name === 'running'} />
            </>
          )}
        </p>
      )}
    </>
  );
}

export function AppTable({
  apps,
  showCluster = false,
}: {
  apps: AppRow[];
  showCluster?: boolean;
}): ReactNode {
  return (
    <table className="data-table">
      <thead>
        <tr>
          <th scope="col" className="lg:w-52">
            App{' '}
          </th>
          <th scope="col" className="w-32 max-md:hidden">
            Running
          </th>
          <th scope="col" className="w-32 max-md:hidden">
            Selected
          </th>
          <th scope="col" className="w-32 max-sm:hidden">
            {' '}
            State{' '}
          </th>
          <th scope="col" className="w-36 sm:w-48">
            Trace
          </th>
          <th scope="col" className="max-lg:hidden">
            Detail
          </th>
        </tr>
      </thead>
      <tbody className="align-top">
        {apps.map((app) => (
          <tr key={app.id}>
            <td>
              <Link href={app.href} prefetch={false} className="font-medium hover:text-accent">
                <ObjectName {...app} />
              </Link>
              <p className="text-xs wrap-anywhere text-faint">
                {[...app.environments, app.owner, showCluster && app.cluster]
                  .filter(Boolean)
                  .join(' · ')}
              </p>
              <p className="font-mono text-xs wrap-anywhere text-soft md:hidden">
                {[...new Set([...app.running, app.tag])].filter(Boolean).join(' → ')}
              </p>
              <p className="mt-1 sm:hidden">
                <StateLabel state={app.state} />
              </p>
            </td>
            <td className="font-mono text-xs leading-5 wrap-anywhere max-md:hidden">
              {app.running.join(', ') || '–'}
            </td>
            <td
              className={clsx(
                'font-mono text-xs leading-5 wrap-anywhere max-md:hidden',
                app.running.join() === app.tag ? 'text-faint' : 'font-semibold',
              )}
            >
              {app.tag ?? '–'}
            </td>
            <td className="max-sm:hidden">
              <StateLabel state={app.state} />
            </td>
            <td>
              <Progress {...app} />
            </td>
            <td className="text-soft max-lg:hidden">
              <p className="line-clamp-2 wrap-anywhere">{app.currentStage?.detail}</p>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
