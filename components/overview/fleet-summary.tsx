import { clsx } from 'clsx';
import Link from 'next/link';
import { useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { HealthLabel } from '@/components/ui/health';
import { useFilteredPath } from '@/components/ui/live/fleet-filter';
import { STATE_ORDER } from '@/lib/analysis/trace/state-order';
import { APP_STATES, type AppState } from '@/lib/features/apps/app-states';
import type { Overview } from '@/lib/features/overview/overview';
import { numeral } from '@/lib/text/words';

const BARS: Record<AppState, string> = {
  stuck: 'bg-warning-fill',
  retrying: 'bg-accent/50',
  'on-its-way': 'bg-accent',
  held: 'bg-faint',
  frozen: 'bg-faint',
  unknown: 'hatched',
  running: 'bg-healthy-fill',
};
/** These states get a tile even when their count is zero, so that the tiles do not shift with every release. */
const ALWAYS_SHOWN: AppState[] = ['stuck', 'on-its-way', 'held', 'running'];

function Tile({
  href,
  amount,
  label,
  children,
}: {
  href: string;
  amount: number;
  label: ReactNode;
  children: string;
}): ReactNode {
  return (
    <Link
      href={href}
      prefetch={false}
      className="min-w-0 flex-1 rounded-lg px-3 py-2 hover:bg-sunken"
    >
      <span className="flex items-baseline gap-2">
        <span
          className={clsx(
            'text-2xl font-semibold tracking-tight tabular-nums',
            amount === 0 && 'text-faint',
          )}
        >
          {numeral(amount)}
        </span>{' '}
        {label}
      </span>
      <span className="block text-xs text-faint max-sm:sr-only">{children}</span>
    </Link>
  );
}

/**
 * Shows the number of apps in each state, and of releases in the last 24 hours. Each number links to its
 * list.
 */
export function FleetSummary({ states, releases }: Overview): ReactNode {
  const [pathTo, cluster] = [useFilteredPath(), useSearchParams().get('cluster')];
  return (
    <section aria-label="Apps at a glance" className="card p-1">
      <div aria-hidden className="mx-3 mt-3 mb-1 flex h-1.5 gap-0.5 overflow-hidden rounded-full">
        {STATE_ORDER.filter((state) => states[state] > 0).map((state) => (
          <span
            key={state}
            className={clsx('min-w-1', BARS[state])}
            style={{ flex: states[state] }}
          />
        ))}
      </div>
      <div className="grid grid-cols-2 sm:grid-cols-3 lg:flex cramped:grid-cols-1">
        {STATE_ORDER.filter((state) => states[state] > 0 || ALWAYS_SHOWN.includes(state)).map(
          (state) => (
            <Tile
              key={state}
              href={pathTo('/apps', { state, cluster })}
              amount={states[state]}
              label={
                <HealthLabel
                  {...APP_STATES[state]}
                  {...(states[state] === 0 && state === 'stuck' && { level: 'info' })}
                />
              }
            >
              {APP_STATES[state].meaning}
            </Tile>
          ),
        )}
        <Tile
          href={pathTo('/releases', { last: '24h' })}
          amount={releases}
          label={
            <span className="text-sm font-medium text-soft">
              {releases === 1 ? 'Release' : 'Releases'}
              <span aria-hidden className="font-normal text-faint sm:hidden">
                {' '}
                in 24h
              </span>
            </span>
          }
        >
          {`In the last 24 hours${cluster ? ', on every cluster' : ''}.`}
        </Tile>
      </div>
    </section>
  );
}
