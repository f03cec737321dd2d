// The owner and environment filters, which every list operation accepts.
import { z } from 'zod';
import { inPromotionOrder } from '@/lib/analysis/fleet/environments';
import type { Viewer } from '@/lib/auth/scope/viewer';
import type { FleetFilter } from '@/lib/model/organisation';
import { appsIn } from './clusters';
import { requireKnownFilter } from './filter-check';
import { noInput, read, type Operation } from './operation';
import { matchesList, listQuery } from './query';

const namesQuery = listQuery.transform((names) => names.filter(Boolean));
export const fleetFilterQuery = z.object({ owner: namesQuery, environment: namesQuery });

/**
 * Declares a read operation that accepts `owner` and `environment` parameters. `run` receives a viewer that
 * lists only the matching objects. A public API route rejects an unknown name with an error. A page still
 * loads, and shows a notice about the unknown name.
 */
export function readFiltered<
  const Name extends string,
  Shape extends z.ZodRawShape,
  Output,
>(declared: {
  name: Name;
  path?: string;
  summary?: string;
  input: z.ZodObject<Shape>;
  output?: z.ZodType;
  run(viewer: Viewer, input: z.output<z.ZodObject<Shape>>): Output;
}): Operation<Name, z.ZodType, Output> {
  const input: z.ZodType = declared.input.extend(fleetFilterQuery.shape);
  return read({
    ...declared,
    input,
    run(viewer, given) {
      const { owner, environment, ...rest } = given as FleetFilter;
      const filtered = viewer.filteredBy({ owner, environment });
      if (declared.path) requireKnownFilter(filtered);
      return declared.run(filtered, rest as z.output<z.ZodObject<Shape>>);
    },
  });
}

export type FilterChoices = { owners: string[]; environments: string[] };

export function choicesIn({ clusters, organisation, fleetFilter }: Viewer): FilterChoices {
  const [owners, environments] = [new Set<string>(), new Set<string>()];
  for (const { cluster, object } of appsIn(clusters))
    for (const { owner, environment } of cluster.fleet.placementsOf(object)) {
      if (owner !== null) owners.add(owner);
      if (environment !== null) environments.add(environment);
    }
  return {
    owners: [...owners].sort(),
    environments: inPromotionOrder(
      [...environments].filter((name) => matchesList(fleetFilter.environment, name)),
      organisation,
    ),
  };
}

export const filterChoices = read({ name: 'filterChoices', input: noInput, run: choicesIn });
