import { ChevronRight } from 'lucide-react';
import { parseAsStringLiteral, useQueryState } from 'nuqs';
import { useState, type ReactNode } from 'react';
import { SegmentedControl } from '@/components/ui/segmented-control';
import { Section } from '@/components/ui/section';
import { ShowMore } from '@/components/ui/show-more';
import { shortName, type GoroutineGroup } from '@/lib/analysis/goroutines/groups';
import { formatDuration, MINUTE } from '@/lib/text/time';
import { numeral } from '@/lib/text/words';

const BATCH = 15;
const ORDERS = [
  { value: 'count', label: 'Largest' },
  { value: 'wait', label: 'Longest wait' },
] as const;
const orderParameter = parseAsStringLiteral(ORDERS.map(({ value }) => value)).withDefault('count');

function GroupRow({
  count,
  state,
  waitMinutes,
  where,
  signature,
  stack,
  createdBy,
}: GoroutineGroup): ReactNode {
  return (
    <details open={signature === 'git-clone-blocked'} className="group text-sm">
      <summary className="flex items-baseline gap-3 px-4 py-2.5 -outline-offset-2 hover:bg-sunken/60">
        <ChevronRight
          aria-hidden
          className="size-3.5 shrink-0 translate-y-0.5 text-faint group-open:rotate-90"
        />
        <span className="w-10 shrink-0 text-right font-medium tabular-nums">{numeral(count)}</span>
        <span className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-3">
          <code className="text-xs wrap-anywhere">{shortName(where)}</code>
          {signature && (
            <span className="rounded-full bg-accent/8 px-2 py-0.5 text-xs font-medium text-accent">
              {signature}
            </span>
          )}
          <span className="text-faint max-sm:w-full sm:ml-auto">
            {state}
            {waitMinutes !== null && ` for ${formatDuration(waitMinutes * MINUTE)}`}
          </span>
        </span>
      </summary>
      <ol className="space-y-1 border-t border-dashed bg-sunken/50 px-4 py-3 font-mono text-xs wrap-anywhere sm:pl-23.5">
        {stack.map((frame, index) => (
          <li key={index} title={`${frame.function}\n${frame.file}`}>
            {shortName(frame.function)}{' '}
            <span className="text-faint">{frame.file.split('/').at(-1)}</span>
          </li>
        ))}
        {createdBy && <li className="text-faint">created by {shortName(createdBy)}</li>}
      </ol>
    </details>
  );
}

export function GroupList({ groups }: { groups: GoroutineGroup[] }): ReactNode {
  const [order, setOrder] = useQueryState('sort', orderParameter);
  const [shown, setShown] = useState(BATCH);
  const isBlocked = ({ signature }: GoroutineGroup): number =>
    Number(signature === 'git-clone-blocked');
  const sorted = groups
    .map((group, id) => ({ id, ...group }))
    .sort(
      (a, b) =>
        isBlocked(b) - isBlocked(a) ||
        (order === 'wait' ? (b.waitMinutes ?? 0) - (a.waitMinutes ?? 0) : 0),
    );
  return (
    <Section
      title="Stacks"
      total={groups.length}
      aside={
        <SegmentedControl
          label="Order"
          value={order}
          options={ORDERS}
          onChange={(chosen) => void setOrder(chosen)}
        />
      }
    >
      <div className="divide-y overflow-hidden card">
        {sorted.slice(0, shown).map(({ id, ...group }) => (
          <GroupRow key={id} {...group} />
        ))}
        {groups.length > shown && (
          <ShowMore onClick={() => setShown(shown * 4)}>
            Show more stacks ({groups.length - shown})
          </ShowMore>
        )}
      </div>
    </Section>
  );
}
