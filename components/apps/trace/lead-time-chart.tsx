import { clsx } from 'clsx';
import { Timer } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty } from '@/components/ui/empty';
import type { LeadTimes } from '@/lib/features/apps/lead-times';
import { formatDuration, SECOND } from '@/lib/text/time';
import { capitalise, count } from '@/lib/text/words';

const formatStageTime = (time: number): string => (time < SECOND ? '<1s' : formatDuration(time));

export function LeadTimeChart({ tags, stages }: LeadTimes): ReactNode {
  if (stages.length === 0) {
    return (
      <Empty icon={Timer} title="No lead times yet">
        Lead times appear after Tagtrail has seen a new tag being selected and deployed.
      </Empty>
    );
  }
  const longest = Math.max(...stages.map(({ p95 }) => p95), 1);
  const widthOf = (time: number): { width: string } => ({
    width: `max(2px, ${(100 * time) / longest}%)`,
  });
  return (
    <table className="data-table">
      <caption className="caption-bottom border-t px-4 py-2 text-left text-xs text-faint">
        How long each stage took, based on {count(tags, 'tag')}. The solid bar is the median, and
        the pale bar is the 95th percentile (p95).
      </caption>
      <thead>
        <tr>
          <th scope="col" className="w-28">
            Stage
          </th>
          <td className="border-0!" />
          <th scope="col" className="w-20 text-right">
            Median
          </th>
          <th scope="col" className="w-20 text-right">
            p95
          </th>
        </tr>
      </thead>
      <tbody className="whitespace-nowrap tabular-nums">
        {stages.map(({ stage, median, p95 }) => (
          <tr key={stage} className={clsx(stage === 'total' && 'font-medium')}>
            <td>{stage === 'total' ? 'Total' : capitalise(stage)}</td>
            <td className="px-0!">
              <div aria-hidden className="relative h-2">
                <div className="absolute h-full rounded-full bg-accent/25" style={widthOf(p95)} />
                <div className="absolute h-full rounded-full bg-accent" style={widthOf(median)} />
              </div>
            </td>
            <td className="text-right">{formatStageTime(median)}</td>
            <td className="text-right text-soft">{formatStageTime(p95)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
