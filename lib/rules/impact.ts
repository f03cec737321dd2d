// Works out which apps, owners and environments a finding affects.
import type { Context } from '@/lib/analysis/context';
import { placementsOf, placementsOfApp } from '@/lib/analysis/fleet/placements';
import { findAppsServedBy } from '@/lib/analysis/fleet/writers';
import { findObjectsAffectedBy, findOutages } from '@/lib/analysis/outages';
import { isOnUpdatePath } from '@/lib/model/chain';
import type { FindingHead } from '@/lib/model/finding';
import { ALL_FLUX_KINDS } from '@/lib/model/kinds';
import { idOf, isApp, type App } from '@/lib/model/objects';
import type { Placement } from '@/lib/model/organisation';
import { all, allApps, objectOf, subjectIn } from '@/lib/model/snapshot';
import { traitsOf } from './registry';

export function findAppsBlockedBy(context: Context, finding: FindingHead): App[] {
  if (!traitsOf(finding).blocksApps) return [];
  const { snapshot } = context;
  const outage = findOutages(context).find(({ subject }) => idOf(subject) === idOf(finding.object));
  const objects = outage
    ? findObjectsAffectedBy(snapshot, outage)
    : [objectOf(snapshot, finding) ?? []].flat();
  return [...new Set(objects.flatMap((object) => findAppsServedBy(context, object)))];
}

/**
 * Finds the apps whose updates pass through the finding's Flux object. If the finding is about something
 * else, such as a controller, finds the apps that it blocks.
 */
export function findAppsAffectedBy(context: Context, finding: FindingHead): App[] {
  const object = objectOf(context.snapshot, finding);
  return object ? findAppsServedBy(context, object) : findAppsBlockedBy(context, finding);
}

export function findPlacementsAffectedBy(context: Context, finding: FindingHead): Placement[] {
  return placementsOf(
    context,
    subjectIn(context.snapshot, finding.object),
    findAppsAffectedBy(context, finding),
  );
}

/**
 * Lists every owner and environment pair that a filter can match on a cluster. The list may have duplicates.
 */
export function* listPlacements(
  context: Context,
  findings: readonly FindingHead[] = [],
): Generator<Placement> {
  const { snapshot } = context;
  for (const app of allApps(snapshot)) yield* placementsOfApp(context, app);
  for (const kind of ALL_FLUX_KINDS)
    for (const object of all(snapshot, kind))
      if (!isApp(object) && isOnUpdatePath(snapshot, object))
        yield* placementsOf(context, object, findAppsServedBy(context, object));
  for (const finding of findings) yield* findPlacementsAffectedBy(context, finding);
}
