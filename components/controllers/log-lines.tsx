import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { formatExactTime, useIsInBrowser } from '@/components/ui/live/clock';
import type { CapturePage } from '@/lib/features/controllers/captures';

const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { hourCycle: 'h23', timeStyle: 'medium' });

type Props = { lines: CapturePage['log']; showObject?: boolean };

/** Lists log lines, newest first. If most runs have several lines, a divider separates the runs. */
export function LogLines({ lines, showObject = false }: Props): ReactNode {
  const isInBrowser = useIsInBrowser();
  const hasLongRuns =
    !showObject && new Set(lines.map(({ runId }) => runId)).size < lines.length * 0.75;
  return (
    <ol
      aria-label="Log"
      tabIndex={0}
      className="max-h-128 overflow-y-auto py-1.5 font-mono text-xs leading-5 -outline-offset-2"
    >
      {lines
        .toReversed()
        .map(({ at, level, message, error, object, runId, details }, index, all) => (
          <li
            key={index}
            className={clsx(
              'flex gap-x-3 px-4 py-0.5 max-sm:flex-wrap',
              hasLongRuns && index > 0 && runId !== all[index - 1]?.runId && 'mt-1 border-t pt-1.5',
            )}
          >
            <span
              title={at && isInBrowser ? formatExactTime(at) : undefined}
              className="w-15 shrink-0 text-faint"
            >
              {at && isInBrowser ? TIME_FORMAT.format(at) : ''}
            </span>
            <span
              className={clsx('w-10 shrink-0', level === 'error' ? 'text-critical' : 'text-faint')}
            >
              {level}
            </span>
            <span className="min-w-0 wrap-anywhere max-sm:w-full">
              {showObject && object && (
                <span className="mr-2 text-faint">
                  {object.namespace}/{object.name}
                </span>
              )}
              {message}
              {error && <span className="text-critical">: {error}</span>}
              {details && <span className="ml-2 text-faint">{details}</span>}
            </span>
          </li>
        ))}
    </ol>
  );
}
