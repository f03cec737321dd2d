import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { numeral } from '@/lib/text/words';

type Props<Value> = {
  label: string;
  value: Value | null;
  options: readonly { value: Value; label: string; total?: number }[];
  onChange(value: Value): void;
};

/** A row of buttons for choosing one of a few options. */
export function SegmentedControl<Value extends string>({
  label,
  value,
  options,
  onChange,
}: Props<Value>): ReactNode {
  return (
    <div
      role="group"
      aria-label={label}
      className="inline-flex max-w-full flex-wrap rounded-lg border bg-sunken p-0.5"
    >
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
          className={clsx(
            'h-6.5 rounded-md px-2.5 text-sm font-medium whitespace-nowrap',
            option.value === value
              ? 'bg-card text-ink shadow-xs ring-1 ring-line-strong'
              : 'text-faint hover:text-ink',
          )}
        >
          {option.label}
          {option.total !== undefined && (
            <span className="ml-1.5 font-normal text-faint tabular-nums max-sm:hidden">
              {numeral(option.total)}
            </span>
          )}
        </button>
      ))}
    </div>
  );
}
