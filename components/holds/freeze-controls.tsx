import { clsx } from 'clsx';
import { Snowflake, Sun } from 'lucide-react';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { StateLabel } from '@/components/apps/app-state';
import { buttonStyle } from '@/components/ui/button-style';
import { GuardedButton } from '@/components/ui/guarded-button';
import { HealthLabel } from '@/components/ui/health';
import { lazyDialog } from '@/components/ui/lazy-dialog';
import { EndTime } from '@/components/ui/live/clock';
import type { EnvironmentCard, FreezeStatus } from '@/lib/features/holds/environment-cards';
import { count, listOf, numeral } from '@/lib/text/words';

const FreezeDialog = lazyDialog(async () => (await import('./freeze-dialog')).FreezeDialog);
const ThawDialog = lazyDialog(async () => (await import('./freeze-dialog')).ThawDialog);

const LABELS = {
  freezing: { level: 'warning', label: 'Freezing' },
  partial: { level: 'warning', label: 'Partly frozen' },
  thawing: { level: 'pending', label: 'Thawing' },
  overdue: { level: 'warning', label: 'Thaw overdue' },
} as const;

function isEnding({ state }: FreezeStatus): boolean {
  return state === 'thawing' || state === 'overdue';
}

function FreezeDetails({ status }: { status: FreezeStatus }): ReactNode {
  const { state, freezes, held, total, problems, problemCount, unreadableClusters } = status;
  return (
    <div className="space-y-1.5 pb-1.5 text-sm wrap-anywhere text-soft">
      {freezes.map(({ by, reason, until }, index) => (
        <p key={index}>
          “{reason}”, by {by}. {state !== 'thawing' && <EndTime until={until} />}
        </p>
      ))}
      <p
        role="status"
        className={clsx('tabular-nums', state === 'frozen' ? 'text-faint' : 'text-ink')}
      >
        {isEnding(status) ? 'Still suspended' : 'Suspended'}: {numeral(held)} of{' '}
        {count(total, 'automation')}.
      </p>
      <ul className="space-y-1 rounded-lg bg-warning-fill/12 p-3 text-ink empty:hidden">
        {problems.map(({ name, href, text }) => (
          <li key={href + text}>
            <Link href={href} prefetch={false} className="link">
              {name}
            </Link>{' '}
            {text}
          </li>
        ))}
        {problemCount > problems.length && (
          <li>And {numeral(problemCount - problems.length)} more.</li>
        )}
        {unreadableClusters.length > 0 && (
          <li>
            Tagtrail cannot read {listOf(unreadableClusters)} at the moment, so it cannot tell which
            automations are suspended there.
          </li>
        )}
      </ul>
    </div>
  );
}

function Environment({ name, freeze, refusal }: EnvironmentCard): ReactNode {
  const [openDialog, setOpenDialog] = useState<'freeze' | 'thaw' | null>(null);
  const active = freeze && !isEnding(freeze) ? freeze : null;
  const freezeLabel = active ? (active.isIncomplete ? 'Freeze the rest' : 'Extend') : 'Freeze';
  return (
    <li className={clsx('min-w-0 card px-4 py-1.5', freeze && 'col-span-2 cramped:col-span-1')}>
      <div className="flex flex-wrap items-center gap-x-2.5">
        <h2 className="min-w-0 truncate font-semibold">{name}</h2>
        {!freeze && <span className="text-sm text-faint max-sm:sr-only">Not frozen</span>}
        {freeze?.state === 'frozen' && <StateLabel state="frozen" isPill />}
        {freeze && freeze.state !== 'frozen' && <HealthLabel {...LABELS[freeze.state]} isPill />}
        <div className="-mr-2 ml-auto flex flex-wrap gap-1">
          <GuardedButton
            refusal={refusal}
            className={buttonStyle('quiet', 'px-2')}
            onClick={() => setOpenDialog('freeze')}
          >
            <Snowflake aria-hidden />
            {freezeLabel}
          </GuardedButton>
          {active && (
            <GuardedButton
              refusal={refusal}
              className={buttonStyle('secondary', 'px-2')}
              onClick={() => setOpenDialog('thaw')}
            >
              <Sun aria-hidden />
              Thaw
            </GuardedButton>
          )}
        </div>
      </div>
      {freeze && <FreezeDetails status={freeze} />}
      {openDialog === 'freeze' && (
        <FreezeDialog
          environment={name}
          current={active?.freezes[0]}
          onClose={() => setOpenDialog(null)}
        />
      )}
      {openDialog === 'thaw' && (
        <ThawDialog environment={name} onClose={() => setOpenDialog(null)} />
      )}
    </li>
  );
}

/** Shows a card for each environment, with its freeze status and the buttons to freeze or thaw it. */
export function FreezeControls({ environments }: { environments: EnvironmentCard[] }): ReactNode {
  return (
    <ul
      aria-label="Environments"
      className="grid grid-cols-2 items-start gap-2 empty:hidden sm:grid-cols-[repeat(auto-fill,minmax(16.5rem,1fr))] sm:gap-3 cramped:grid-cols-1"
    >
      {environments.map((environment) => (
        <Environment key={environment.name} {...environment} />
      ))}
    </ul>
  );
}
