import { clsx } from 'clsx';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { column, DataTable, type Column } from '@/components/ui/data-table';
import { TONES } from '@/components/ui/health';
import { ObjectName } from '@/components/ui/object-name';
import { TagName } from '@/components/ui/tag-name';
import type { AppRow } from '@/lib/features/apps/app-row';
import { APP_STATES } from '@/lib/features/apps/app-states';
import { shortenHashes } from '@/lib/text/tags';
import { count, listOf } from '@/lib/text/words';
import { StateLabel } from './app-state';
import { ChangesLink } from './trace/merge-contents';
import { ProgressBar } from './trace/progress-bar';

const ENVIRONMENTS_SHOWN = 3;

/** Shows the running tag. An app with several environments gets a line for each, with that environment's state. */
function RunningTags({ environments, builds }: AppRow): ReactNode {
  const [first] = environments;
  if (environments.length === 1)
    return first?.running.length ? <TagName tag={first.running} builds={builds} /> : '–';
  return (
    <ul className="text-xs leading-5">
      {environments.slice(0, ENVIRONMENTS_SHOWN).map(({ name, state, running }) => {
        const { level, label } = APP_STATES[state];
        const { icon: Icon, text } = TONES[level];
        return (
          <li key={name} title={label} className="flex items-center gap-x-1.5 max-xl:flex-wrap">
            <Icon role="img" aria-label={label} className={clsx('size-3 shrink-0', text)} />
            <span className="text-faint max-xl:wrap-anywhere">{name}</span>
            <TagName tag={running} builds={builds} />
          </li>
        );
      })}
      {environments.length > ENVIRONMENTS_SHOWN && (
        <li className="text-faint">
          and {count(environments.length - ENVIRONMENTS_SHOWN, 'more environment')}
        </li>
      )}
    </ul>
  );
}

function isRunningEverywhere({ environments, tag }: AppRow): boolean {
  return environments.every(({ running }) => running.join() === tag);
}

export function AppTable({
  apps,
  showCluster = false,
}: {
  apps: AppRow[];
  showCluster?: boolean;
}): ReactNode {
  const columns: Column<AppRow>[] = [
    column('App', 'lg:w-44', (app) => (
      <>
        <Link href={app.href} prefetch={false} className="font-medium hover:text-accent">
          <ObjectName {...app} />
        </Link>
        <p className="text-xs wrap-anywhere text-faint">
          {[
            app.environments.length === 1 && app.environments[0]?.name,
            listOf(app.owners),
            showCluster && app.cluster,
          ]
            .filter(Boolean)
            .join(' · ')}
        </p>
        {app.commitSummary && (
          <p className="text-xs wrap-anywhere lg:hidden">{shortenHashes(app.commitSummary)}</p>
        )}
        <div className="text-xs text-soft md:hidden">
          <RunningTags {...app} />
          {app.tag && !isRunningEverywhere(app) && (
            <>
              {' '}
              → <TagName tag={app.tag} builds={app.builds} />
            </>
          )}
        </div>
        <p className="mt-1 sm:hidden">
          <StateLabel state={app.state} />
        </p>
      </>
    )),
    column('Running', 'max-md:hidden', (app) => <RunningTags {...app} />),
    column('Selected', 'max-md:hidden', (app) =>
      app.tag ? (
        <div className="flex flex-col items-start text-xs leading-5">
          <TagName
            tag={app.tag}
            builds={app.builds}
            className={isRunningEverywhere(app) ? 'text-faint' : 'font-semibold'}
          />
          {app.change && <ChangesLink {...app.change} />}
        </div>
      ) : (
        '–'
      ),
    ),
    column('State', 'w-28 max-sm:hidden', (app) => <StateLabel state={app.state} />),
    column('Trace', 'w-36 sm:w-47', (app) => <ProgressBar {...app.progress} />),
    column('Detail', 'w-[26%] max-lg:hidden', (app) => (
      <p
        title={app.detail ?? undefined}
        className={clsx('wrap-anywhere', !app.commitSummary && 'line-clamp-5 text-xs text-soft')}
      >
        {shortenHashes(app.commitSummary ?? app.detail ?? '')}
      </p>
    )),
  ];
  return (
    <DataTable columns={columns} rows={apps} keyOf={(app) => app.id} rowClassName="align-top" />
  );
}
