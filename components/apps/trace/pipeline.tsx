import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { Commit } from '@/components/ui/commit';
import { Age } from '@/components/ui/live/clock';
import type { AppItem } from '@/lib/features/apps/schema';
import { capitalise } from '@/lib/text/words';
import { STAGE_STYLES, chooseStageStyles } from './stage-styles';

/** Shows the stages of a trace: horizontally on a wide screen, and vertically on a narrow screen. */
export function Pipeline({ stages, stoppedAt }: Pick<AppItem, 'stages' | 'stoppedAt'>): ReactNode {
  const styles = chooseStageStyles(stages.map(({ state }) => state));
  return (
    <ol aria-label="Trace" className="grid lg:grid-cols-6">
      {stages.map(({ name, state, at, detail, tag, commit, commitUrl }, index) => {
        const style = styles[index] ?? STAGE_STYLES.unknown;
        const next = styles[index + 1];
        const isStop = name === stoppedAt;
        return (
          <li
            key={name}
            aria-current={isStop ? 'step' : undefined}
            className="flex min-w-0 gap-3 lg:flex-col lg:gap-2.5"
          >
            <div className="flex items-center gap-1.5 max-lg:flex-col max-lg:pb-1.5 lg:pr-1.5">
              <span
                className={clsx(
                  'grid size-7 shrink-0 place-items-center rounded-full border',
                  style.node,
                  style.text,
                )}
              >
                <style.icon aria-hidden className="size-3.5" />
              </span>
              {next && (
                <span
                  className={clsx(
                    'flex-1 rounded-full max-lg:w-0.5 lg:h-0.5',
                    next === STAGE_STYLES.done ? next.bar : 'bg-line',
                  )}
                />
              )}
            </div>
            <div
              className={clsx(
                'min-w-0 flex-1 text-sm wrap-anywhere lg:pr-4',
                next && 'max-lg:pb-4',
              )}
            >
              <h3 className="font-semibold max-lg:leading-7">{capitalise(name)}</h3>
              <p
                className={clsx(
                  'text-xs leading-5',
                  isStop ? ['font-medium', style.text] : 'text-faint',
                )}
              >
                {style.label}
                {at && (
                  <>
                    {' '}
                    {state !== 'done' && 'for '}
                    <Age at={at} isBare={state !== 'done'} />
                  </>
                )}
              </p>
              <p className="mt-1 flex flex-wrap items-baseline gap-x-2 empty:hidden lg:min-h-4 lg:empty:block">
                {tag && (
                  <code className={clsx('text-xs', state === 'done' ? 'font-medium' : 'text-soft')}>
                    {tag}
                  </code>
                )}
                {commit && (
                  <span className="text-faint">
                    <Commit commit={commit} url={commitUrl} />
                  </span>
                )}
              </p>
              {style !== STAGE_STYLES.ahead && (
                <p className="mt-1.5 line-clamp-5 text-xs text-faint">{detail}</p>
              )}
            </div>
          </li>
        );
      })}
    </ol>
  );
}
