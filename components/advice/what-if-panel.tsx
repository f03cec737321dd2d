import { clsx } from 'clsx';
import { ArrowDown, ArrowUp } from 'lucide-react';
import { parseAsString, useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { DataTable, column, type Column } from '@/components/ui/data-table';
import { Section } from '@/components/ui/section';
import type { Figure, WhatIf, WhatIfRow } from '@/lib/features/advice/what-if';
import { INTERVALS } from '@/lib/features/choices';
import { formatNumber, formatShare } from '@/lib/text/quantity';
import { parseDuration } from '@/lib/text/time';

const PARAMETERS = { automation: parseAsString, scan: parseAsString, source: parseAsString };
const SLIDERS = [
  ['automation', 'Automations run every'],
  ['scan', 'Registries are scanned every'],
  ['source', 'Git is fetched every'],
] as const;

/**
 * Returns the slider position for an interval, or -1 if no interval is set. An interval from the URL may fall
 * between two positions, and then gets the lower position.
 */
function findSliderPosition(interval: string | null): number {
  const length = parseDuration(interval ?? '');
  return length
    ? Math.max(
        INTERVALS.findLastIndex((each) => (parseDuration(each) ?? 0) <= length),
        0,
      )
    : -1;
}

function FigureCell({ value, detail }: Figure): ReactNode {
  return (
    <>
      {value}
      {detail && (
        <span className="block text-xs font-normal text-faint max-md:hidden">{detail}</span>
      )}
    </>
  );
}

function Change({ ratio }: WhatIfRow): ReactNode {
  if (Math.abs(ratio - 1) < 0.005) return <span className="text-faint">Same</span>;
  const Icon = ratio < 1 ? ArrowDown : ArrowUp;
  return (
    <span className="inline-flex items-center gap-1 font-medium whitespace-nowrap">
      <Icon role="img" aria-label={ratio < 1 ? 'Down' : 'Up'} className="size-3.5 text-faint" />
      {ratio >= 2 ? `${formatNumber(ratio)}×` : formatShare(Math.min(Math.abs(ratio - 1), 0.99))}
    </span>
  );
}

type TableProps = WhatIf['sections'][number] & { isFirst: boolean; isChanged: boolean };

function FigureTable({ title, basis, rows, isFirst, isChanged }: TableProps): ReactNode {
  // The tables are stacked and their columns line up, so only the first shows the column headers.
  const header = (text: string): ReactNode => (
    <span className={clsx(!isFirst && 'sr-only')}>{text}</span>
  );
  const heading = (
    <span className="whitespace-normal">
      <span className="mr-2 font-semibold text-ink">{title}</span>
      <span className="inline-block font-normal">{basis}</span>
    </span>
  );
  const figure = 'w-18 text-right tabular-nums md:w-56';
  const columns: Column<WhatIfRow>[] = [
    column(heading, 'wrap-anywhere', (row) => row.label),
    column(header('Now'), `${figure} text-soft`, (row) => <FigureCell {...row.now} />),
    column(header('What if'), clsx(figure, isChanged ? 'font-semibold' : 'text-faint'), (row) => (
      <FigureCell {...row.then} />
    )),
    column(header('Change'), 'w-24 text-right tabular-nums max-sm:hidden', (row) => (
      <Change {...row} />
    )),
  ];
  return (
    <DataTable
      columns={columns}
      rows={rows}
      className="border-t [&_th]:bg-sunken/60 [&_tr]:align-top"
    />
  );
}

export function WhatIfPanel({ isChanged, sections }: WhatIf): ReactNode {
  const [chosen, choose] = useQueryStates(PARAMETERS);
  const shown = (name: keyof typeof PARAMETERS): string =>
    (findSliderPosition(chosen[name]) >= 0 && chosen[name]) || 'unchanged';
  const reset = isChanged && (
    <button type="button" className="text-sm link" onClick={() => void choose(null)}>
      Reset
    </button>
  );
  return (
    <Section title="What if you changed the intervals?" aside={reset}>
      <div className="overflow-hidden card">
        <div className="grid gap-x-10 gap-y-4 p-4 md:grid-cols-3">
          {SLIDERS.map(([name, label]) => (
            <label key={name} className="block text-sm text-soft">
              <span className="flex justify-between">
                {label}
                <span
                  aria-hidden
                  className={chosen[name] ? 'font-semibold text-ink' : 'text-faint'}
                >
                  {' '}
                  {shown(name)}{' '}
                </span>
              </span>
              <input
                type="range"
                min={-1}
                max={INTERVALS.length - 1}
                value={findSliderPosition(chosen[name])}
                aria-valuetext={shown(name)}
                onChange={(event) =>
                  void choose({ [name]: INTERVALS[Number(event.target.value)] ?? null })
                }
                className="mt-2 w-full accent-accent"
              />
            </label>
          ))}
        </div>
        {sections.map((section, index) => (
          <FigureTable
            key={section.title}
            {...section}
            isFirst={index === 0}
            isChanged={isChanged}
          />
        ))}
      </div>
    </Section>
  );
}
