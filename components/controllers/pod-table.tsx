import type { ReactNode } from 'react';
import { DataTable, column, type Column } from '@/components/ui/data-table';
import { HealthLabel } from '@/components/ui/health';
import { Age, OptionalAge } from '@/components/ui/live/clock';
import type { PodRow } from '@/lib/features/controllers/controller-pods';

const COLUMNS: Column<PodRow>[] = [
  column('Pod', 'font-medium wrap-anywhere text-ink', ({ name, limits }) => (
    <>
      {name}
      <span className="block text-xs font-normal text-faint md:hidden">Limits: {limits}</span>
    </>
  )),
  column('State', '', ({ health }) => <HealthLabel {...health} />),
  column(
    'Version',
    'max-md:hidden font-mono text-xs leading-5',
    ({ version }) => version ?? 'Not known',
  ),
  column('Limits', 'max-md:hidden', ({ limits }) => limits),
  column('Restarts', 'max-md:text-right tabular-nums', ({ restarts, lastEnd }) => (
    <>
      {restarts}
      {lastEnd && (
        <span className="ml-2 text-faint max-md:hidden">
          {lastEnd.reason} {lastEnd.at && <Age at={lastEnd.at} />}
        </span>
      )}
    </>
  )),
  column('Started', 'text-right max-md:hidden', ({ startedAt }) => (
    <OptionalAge at={startedAt} otherwise="Not running" />
  )),
];

export function PodTable({ pods }: { pods: PodRow[] }): ReactNode {
  return (
    <DataTable
      columns={COLUMNS}
      rows={pods}
      className="border-t"
      rowClassName="align-top text-soft"
    />
  );
}
