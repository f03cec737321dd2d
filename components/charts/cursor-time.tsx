import type { ReactNode } from 'react';
import { formatExactTime } from '@/components/ui/live/clock';
import { useCursor } from './cursor';

/** Shows the time under the charts' cursor, or `children` when there is no cursor. */
export function CursorTime({ children }: { children: ReactNode }): ReactNode {
  const [cursor] = useCursor();
  return (
    <span className="relative block">
      <span className={cursor ? 'invisible' : undefined}>{children}</span>
      {cursor && (
        <span className="absolute inset-0 tabular-nums">{formatExactTime(cursor.at)}</span>
      )}
    </span>
  );
}
