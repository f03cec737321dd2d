import { clsx } from 'clsx';
import { parseAsString, useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { SELECT_STYLE } from '@/components/ui/field-style';
import { useFocus, type ChosenFocus } from '@/components/ui/live/focus';
import { useSlowView } from '@/components/ui/live/use-view';
import { pageParameter } from '@/components/ui/pager';
import type { FocusChoices } from '@/lib/features/focus';
import { capitalise } from '@/lib/text/words';
import { FOCUS_COOKIE, remember } from './cookies';

const PARAMETERS = { owner: parseAsString, environment: parseAsString, page: pageParameter };

/** Returns a function that sets the filter in the URL and remembers it for later visits. */
export function useChooseFilter(): (chosen: ChosenFocus) => void {
  const [, setRemembered] = useFocus();
  const [, setQuery] = useQueryStates(PARAMETERS);
  return (chosen) => {
    setRemembered(chosen);
    remember(
      FOCUS_COOKIE,
      chosen.owner || chosen.environment ? new URLSearchParams(chosen).toString() : null,
    );
    void setQuery({
      owner: chosen.owner || null,
      environment: chosen.environment || null,
      page: 1,
    });
  };
}

export function FocusPicker({ initial }: { initial: FocusChoices }): ReactNode {
  const { owners, environments } = useSlowView('focusChoices', initial);
  const [focus] = useFocus();
  const choose = useChooseFilter();
  const picker = (key: keyof ChosenFocus, names: string[], least: number): ReactNode =>
    (names.length >= least || focus[key] !== '') && (
      <select
        aria-label={capitalise(key)}
        value={focus[key]}
        onChange={(event) => choose({ ...focus, [key]: event.target.value })}
        className={clsx(
          SELECT_STYLE,
          'min-w-0 truncate max-sm:flex-1 sm:max-w-38',
          focus[key] ? 'border-accent! font-medium text-accent' : 'border-line! text-soft',
        )}
      >
        <option value="">All {key}s</option>
        {[...new Set([...names, focus[key]])].filter(Boolean).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    );
  return (
    <div className="flex gap-2 empty:hidden max-sm:order-last max-sm:w-full max-sm:py-2">
      {picker('owner', owners, 1)}
      {picker('environment', environments, 2)}
    </div>
  );
}
