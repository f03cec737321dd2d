// Detects an owner or environment filter that matches nothing, so that an empty result is not mistaken for
// "everything is healthy".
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
  /** True if the filter names an owner or an environment that does not exist. */
  hasUnknownName: boolean;
  /** True if the whole filter matches nothing. It is false if one name is unknown but another name matches. */
  matchesNothing: boolean;
};

export type FilterCandidates = {
  /** The owner and environment of each object. Iteration stops as soon as the filter is known to be valid. */
  placements: Iterable<Placement>;
  /** The config file's environments, which exist even while they are empty. */
  configuredEnvironments?: readonly string[];
  /**
   * Returns whether stored history matches a filter. An owner is still valid if its apps are deleted but
   * their history remains.
   */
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
    // Stop at the first unknown name, because each lookup in the history is a database query.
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
