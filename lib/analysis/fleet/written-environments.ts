// Works out which environments an automation or an input provider delivers tags to. A freeze of one of those
// environments suspends it.
import type { Context } from '@/lib/analysis/context';
import { markerLookupOf } from '@/lib/analysis/trace/marker-lookup';
import { workingMarkersOf } from '@/lib/analysis/trace/policy-markers';
import { indexBy, type IndexGroup } from '@/lib/model/index-by';
import { APP_KINDS } from '@/lib/model/kinds';
import { findCandidateAutomations } from '@/lib/model/links';
import { idOf, type App, type FluxObject } from '@/lib/model/objects';
import type { Placement } from '@/lib/model/organisation';
import { cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import { placementsOfApp } from './placements';
import { findAppWriters } from './writers';

const appsByNamespace = indexBy(APP_KINDS, ({ namespace }) => [namespace]);

/**
 * Returns the ids of the objects that may write an app's tag. A marker in one repository does not rule out an
 * automation whose own repository cannot be read, so such an automation is included.
 */
const findPossibleWriters = cachedPair((context: Context, app: App): string[] => {
  const candidates = findCandidateAutomations(context.snapshot, app);
  const isDecidedByMarkers = candidates.length > 1 && workingMarkersOf(context, app).length > 0;
  const unread = isDecidedByMarkers
    ? candidates.filter((automation) => !markerLookupOf(context, automation).index)
    : [];
  return [...new Set([...findAppWriters(context, app), ...unread].map(idOf))];
}, isEquivalent);

/** Computed once for a namespace, because hundreds of automations can select the same policies. */
const placementsByWriter = cachedPair((context: Context, namespace: IndexGroup) => {
  const byWriter = new Map<string, Placement[]>();
  for (const app of appsByNamespace.members(context.snapshot, namespace)) {
    const placements = placementsOfApp(context, app);
    for (const id of findPossibleWriters(context, app)) {
      const written = byWriter.get(id) ?? [];
      written.push(...placements);
      byWriter.set(id, written);
    }
  }
  return byWriter;
});

export function placementsWrittenBy(context: Context, writer: FluxObject): Placement[] {
  const namespace = appsByNamespace.group(context.snapshot, writer.namespace);
  return (namespace && placementsByWriter(context, namespace).get(idOf(writer))) ?? [];
}

export function environmentsIn(placements: readonly Placement[]): string[] {
  return [...new Set(placements.flatMap(({ environment }) => environment ?? []))];
}

export const environmentsWrittenBy = cachedPair(
  (context: Context, writer: FluxObject): string[] =>
    environmentsIn(placementsWrittenBy(context, writer)),
  isEquivalent,
);
