import Link from 'next/link';
import type { ReactNode } from 'react';
import { HealthLabel } from '@/components/ui/health';
import { Age, useNow } from '@/components/ui/live/clock';
import type { IncidentRow } from '@/lib/features/incidents/incidents';
import { formatAge } from '@/lib/text/time';

export function Duration({ startedAt, resolvedAt }: IncidentRow): ReactNode {
  const now = useNow();
  return formatAge((resolvedAt ? Date.parse(resolvedAt) : now) - Date.parse(startedAt));
}

export function IncidentTable({
  rows,
  showCluster,
}: {
  rows: IncidentRow[];
  showCluster: boolean;
}): ReactNode {
  return (
    <table className="data-table">
      <thead>
        <tr>
          <th scope="col">Incident</th>
          <th scope="col" className="md:w-36">
            State
          </th>
          <th scope="col" className="w-28 max-md:hidden">
            Began
          </th>
          <th scope="col" className="w-24 max-md:hidden">
            Duration
          </th>
          <th scope="col" className="w-14 text-right max-md:hidden">
            Apps
          </th>
        </tr>
      </thead>
      <tbody className="align-top text-soft">
        {rows.map((row) => (
          <tr key={row.id} className="hover:bg-sunken/60">
            <td>
              <Link
                href={row.href}
                prefetch={false}
                className="block font-medium wrap-anywhere text-ink hover:text-accent"
              >
                {row.title}
              </Link>
              <p className="line-clamp-1 text-xs wrap-anywhere text-faint">
                {showCluster && `${row.cluster}: `}
                {row.apps.total > 1 ? row.apps.names.join(', ') : row.summary}
              </p>
            </td>
            <td>
              <HealthLabel {...row.health} />
              <p className="text-xs text-faint md:hidden">
                <Duration {...row} />
              </p>
              {!row.resolvedAt && (
                <p className="line-clamp-1 text-xs wrap-anywhere text-faint empty:hidden">
                  {row.acknowledged && `Acknowledged by ${row.acknowledged.by}`}
                  {row.partlyAcknowledgedBy.length > 0 && 'Partly acknowledged'}
                </p>
              )}
            </td>
            <td className="max-md:hidden">
              <Age at={row.startedAt} />
            </td>
            <td className="tabular-nums max-md:hidden">
              <Duration {...row} />
            </td>
            <td className="text-right tabular-nums max-md:hidden">{row.apps.total || '–'}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
