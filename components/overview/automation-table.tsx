import { clsx } from 'clsx';
import { ArrowDown } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { column, DataTable, type Column } from '@/components/ui/data-table';
import { HealthLabel } from '@/components/ui/health';
import { OptionalAge } from '@/components/ui/live/clock';
import { ObjectName } from '@/components/ui/object-name';
import type { SORTS } from '@/lib/features/choices';
import type { AutomationRow } from '@/lib/features/overview/overview';
import { DayStrip } from './day-strip';

type Sort = (typeof SORTS)[number];
type Props = { rows: AutomationRow[]; showCluster: boolean; sort: Sort; onSort(sort: Sort): void };

export function AutomationTable({ rows, showCluster, sort, onSort }: Props): ReactNode {
  const sortable = (
    by: Sort,
    label: string,
    className: string,
    cell: (row: AutomationRow) => ReactNode,
  ): Column<AutomationRow> => ({
    className,
    cell,
    isSorted: by === sort,
    header: (
      <button
        type="button"
        onClick={() => onSort(by)}
        className={clsx('inline-flex items-center gap-1 hover:text-ink', by === sort && 'text-ink')}
      >
        {label}
        {by === sort && <ArrowDown aria-hidden className="size-3" />}
      </button>
    ),
  });
  const columns: Column<AutomationRow>[] = [
    sortable('name', 'Automation', '', (row) => (
      <>
        <Link href={row.href} prefetch={false} className="block font-medium hover:text-accent">
          <ObjectName {...row} />
          {showCluster && (
            <span className="block text-xs font-normal wrap-anywhere text-faint">
              {row.cluster}
            </span>
          )}
        </Link>
        <div className="mt-1 md:hidden">
          <DayStrip strip={row.strip} />
        </div>
      </>
    )),
    sortable('health', 'Health', 'w-32 max-md:text-right', (row) => (
      <>
        <HealthLabel {...row.health} />
        <div className="mt-1 text-xs text-faint md:hidden">
          <OptionalAge at={row.lastRunAt} otherwise="Never ran" />
        </div>
      </>
    )),
    column('Last 24 hours', 'w-[34%] max-md:hidden', ({ strip }) => <DayStrip strip={strip} />),
    sortable('run', 'Last run', 'w-28 max-md:hidden text-soft', (row) => (
      <OptionalAge at={row.lastRunAt} otherwise="Never" />
    )),
    sortable('push', 'Last push', 'w-28 max-lg:hidden text-soft', (row) => (
      <OptionalAge at={row.lastPushAt} otherwise="Never" />
    )),
    column('Apps', 'w-14 text-right max-lg:hidden text-soft tabular-nums', (row) => row.apps),
  ];
  return (
    <DataTable
      columns={columns}
      rows={rows}
      keyOf={({ href }) => href}
      rowClassName="hover:bg-sunken/60"
    />
  );
}
