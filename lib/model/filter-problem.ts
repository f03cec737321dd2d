// Tells an owner or environment filter that selects nothing from one that selects only healthy objects.
import { describeUnknownNames } from '@/lib/text/unknown-names';
import {
  matchesFilter,
  isFiltering,
  NO_FILTER,
  type FleetFilter,
  type Placement,
} from './organisation';

export type FilterProblem = {
  message: string;
  /** The filter names an owner or an environment that does not exist. */
  hasUnknownName: boolean;
  /** False when another of the filter's names does match something. */
  matchesNothing: boolean;
};

export type FilterCandidates = {
  /** Read only as far as needed, so a valid filter costs little. */
  placements: Iterable<Placement>;
  /** The config file's environments, which exist even while they are empty. */
  configuredEnvironments?: readonly string[];
  /** Whether stored history matches a filter, since an owner's records outlive the owner's apps. */
  isInHistory?(filter: FleetFilter): boolean;
};

const ALTERNATIVES = new Intl.ListFormat('en-GB', { type: 'disjunction' });

function describeEmptyFilter({ owner, environment }: FleetFilter): string {
  const quote = (names: readonly string[]): string =>
    ALTERNATIVES.format(names.map((name) => `"${name}"`));
  const whose = owner.length > 0 ? ` of owner ${quote(owner)}` : '';
  const where = environment.length > 0 ? ` in environment ${quote(environment)}` : '';
  return `There is no app or image automation${whose}${where}.`;
}

/** Null if every name in the filter is known, and the filter as a whole matches something. */
export function findFilterProblem(
  filter: FleetFilter,
  { placements, configuredEnvironments = [], isInHistory = () => false }: FilterCandidates,
): FilterProblem | null {
  if (!isFiltering(filter)) return null;
  const known = { owner: new Set<string>(), environment: new Set(configuredEnvironments) };
  const keys = ['owner', 'environment'] as const;
  let hasMatch = false;
  for (const placement of placements) {
    if (placement.owner !== null) known.owner.add(placement.owner);
    if (placement.environment !== null) known.environment.add(placement.environment);
    hasMatch ||= matchesFilter(filter, [placement]);
    if (hasMatch && keys.every((key) => filter[key].every((name) => known[key].has(name))))
      return null;
  }
  const messages = keys.flatMap((key) => {
    // One unknown name is enough to report, and each lookup in the history is a query.
    const start = filter[key].findIndex(
      (name) => !known[key].has(name) && !isInHistory({ ...NO_FILTER, [key]: [name] }),
    );
    return start < 0 ? [] : (describeUnknownNames(key, filter[key].slice(start), known[key]) ?? []);
  });
  const matchesNothing = !hasMatch && !isInHistory(filter);
  if (messages.length > 0)
    return { message: messages.join(' '), hasUnknownName: true, matchesNothing };
  return matchesNothing
    ? { message: describeEmptyFilter(filter), hasUnknownName: false, matchesNothing }
    : null;
}
