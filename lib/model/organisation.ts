// How a company divides its fleet: into environments, and among owners.

/** A workload matches if it meets every condition that is given. */
export type EnvironmentRule = {
  name: string;
  clusters?: string[];
  namespaces?: string[];
  labels?: Record<string, string>;
  paths?: string[];
};

/** `environments` are in promotion order. With none, they are inferred. */
export type Organisation = { environments: readonly EnvironmentRule[]; ownerLabel: string };

export const DEFAULT_ORGANISATION: Organisation = {
  environments: [],
  ownerLabel: 'tagtrail.dev/owner',
};

/** The owners and environments that someone wants to see. An empty list admits all. */
export type FleetFilter = { owner: readonly string[]; environment: readonly string[] };

export const NO_FILTER: FleetFilter = { owner: [], environment: [] };

export function isFiltering({ owner, environment }: FleetFilter): boolean {
  return owner.length + environment.length > 0;
}

/** Whose an app or another object is, and where it runs. `from` has the namespaces that this was read in. */
export type Placement = { owner: string | null; environment: string | null; from: string[] };

export function matchesFilter(
  { owner, environment }: FleetFilter,
  placements: readonly Placement[],
): boolean {
  const admits = (wanted: readonly string[], own: string | null): boolean =>
    wanted.length === 0 || (own !== null && wanted.includes(own));
  return placements.some(
    (each) => admits(owner, each.owner) && admits(environment, each.environment),
  );
}

/** `*` stands for any run of characters, and `?` for one. */
export function matchesGlob(globs: readonly string[], value: string): boolean {
  return globs.some((glob) =>
    new RegExp(
      `^${glob
        .replace(/[^\w*?]/g, '\\$&')
        .replace(/\*+/g, '.*')
        .replaceAll('?', '.')}$`,
    ).test(value),
  );
}
