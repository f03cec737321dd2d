// The owner and environment that a person has narrowed every list to.
import { useSearchParams } from 'next/navigation';
import { createContext, useContext, useState, type ReactNode } from 'react';

/** An empty one admits all. */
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

/** A link that names an owner or an environment shows everyone the same list, whatever they chose before. */
export function useFleetFilter(): [ChosenFilter, (fleetFilter: ChosenFilter) => void] {
  const [remembered, setRemembered] = useContext(RememberedContext);
  const params = useSearchParams();
  const inUrl = {
    owner: params.getAll('owner').join(','),
    environment: params.getAll('environment').join(','),
  };
  return [params.has('owner') || params.has('environment') ? inUrl : remembered, setRemembered];
}

/** A path to another list, narrowed as this page is. */
export function useFilteredPath(): (path: string, query?: Record<string, string | null>) => string {
  const [fleetFilter] = useFleetFilter();
  return (path, query) => {
    const given = Object.entries({ ...query, ...fleetFilter }).filter(([, value]) => value);
    return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
  };
}
