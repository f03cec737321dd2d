import { Tag } from 'lucide-react';
import type { ReactNode } from 'react';
import { Commit } from '@/components/ui/commit';
import { Empty } from '@/components/ui/empty';
import { Age } from '@/components/ui/live/clock';
import type { RolloutRow } from '@/lib/features/apps/app';
import { capitalise } from '@/lib/text/words';

export function RolloutTable({ rollouts }: { rollouts: RolloutRow[] }): ReactNode {
  if (rollouts.length === 0)
    return (
      <Empty icon={Tag} title="No new tags yet">
        Tags that are deployed while Tagtrail is running will be listed here.
      </Empty>
    );
  return (
    <table className="data-table">
      <thead>
        <tr>
          <th scope="col">Tag</th>
          <th scope="col">Outcome</th>
          <th scope="col" className="max-sm:hidden">
            Commit
          </th>
          <th scope="col" className="text-right">
            When
          </th>
        </tr>
      </thead>
      <tbody className="align-baseline">
        {rollouts.map(({ id, at, tag, outcome, commit, commitUrl }) => (
          <tr key={id}>
            <td className="font-mono text-xs wrap-anywhere">{tag}</td>
            <td className="wrap-anywhere text-soft">{capitalise(outcome)}</td>
            <td className="max-sm:hidden">
              {commit && <Commit commit={commit} url={commitUrl} />}
            </td>
            <td className="text-right text-faint">
              <Age at={at} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
