import { clsx } from 'clsx';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { column, DataTable, type Column } from '@/components/ui/data-table';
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
  const columns: Column<AppRow>[] = [
    column('App', 'lg:w-52', (app) => (
      <>
        <Link href={app.href} prefetch={false} className="font-medium hover:text-accent">
          <ObjectName {...app} />
        </Link>
        <p className="text-xs wrap-anywhere text-faint">
          {[...app.environments, app.owner, showCluster && app.cluster].filter(Boolean).join(' · ')}
        </p>
        <p className="font-mono text-xs wrap-anywhere text-soft md:hidden">
          {[...new Set([...app.running, app.tag])].filter(Boolean).join(' → ')}
        </p>
        <p className="mt-1 sm:hidden">
          <StateLabel state={app.state} />
        </p>
      </>
    )),
    column(
      'Running',
      'w-32 max-md:hidden font-mono text-xs leading-5 wrap-anywhere',
      (app) => app.running.join(', ') || '–',
    ),
    column('Selected', 'w-32 max-md:hidden font-mono text-xs leading-5 wrap-anywhere', (app) => (
      <span className={app.running.join() === app.tag ? 'text-faint' : 'font-semibold'}>
        {app.tag ?? '–'}
      </span>
    )),
    column('State', 'w-32 max-sm:hidden', (app) => <StateLabel state={app.state} />),
    column('Trace', 'w-36 sm:w-48', (app) => <Progress {...app} />),
    column('Detail', 'max-lg:hidden', (app) => (
      <p className="line-clamp-2 wrap-anywhere text-soft">{app.currentStage?.detail}</p>
    )),
  ];
  return (
    <DataTable columns={columns} rows={apps} keyOf={(app) => app.id} rowClassName="align-top" />
  );
}
