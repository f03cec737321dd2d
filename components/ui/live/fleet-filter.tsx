// The owner and environment filter, which the user sets in the header and which applies to every list.
import { useSearchParams } from 'next/navigation';
import { createContext, useContext, useState, type ReactNode } from 'react';

/** An empty string means that the field is not filtered. */
export type ChosenFilter = { owner: string; environment: string };

const RememberedContext = createContext<[ChosenFilter, (fleetFilter: ChosenFilter) => void]>([
  { owner: '', environment: '' },
  () => undefined,
]);

export function RememberedFilter({
  initial,
  children,
}: {
  initial: ChosenFilter;
  children: ReactNode;
}): ReactNode {
  return <RememberedContext value={useState(initial)}>{children}</RememberedContext>;
}

/**
 * Returns the current filter, and a function that remembers a new filter. A filter in the URL overrides the
 * remembered filter, so that a shared link shows everyone the same list.
 */
export function useFleetFilter(): [ChosenFilter, (fleetFilter: ChosenFilter) => void] {
  const [remembered, setRemembered] = useContext(RememberedContext);
  const params = useSearchParams();
  const inUrl = {
    owner: params.getAll('owner').join(','),
    environment: params.getAll('environment').join(','),
  };
  return [params.has('owner') || params.has('environment') ? inUrl : remembered, setRemembered];
}

/** Returns a function that adds the current owner and environment filter to the path of another page. */
export function useFilteredPath(): (path: string, query?: Record<string, string | null>) => string {
  const [fleetFilter] = useFleetFilter();
  return (path, query) => {
    const given = Object.entries({ ...query, ...fleetFilter }).filter(([, value]) => value);
    return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
  };
}
