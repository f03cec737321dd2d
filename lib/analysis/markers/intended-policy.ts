// Works out which policy a marker was meant for, when the marker names no existing policy.
import type { Context } from '@/lib/analysis/context';
import { markerLookupOf } from '@/lib/analysis/destinations/marker-lookup';
import { markersFor } from '@/lib/analysis/destinations/policy-markers';
import { findNearestObjects } from '@/lib/analysis/nearest-match';
import { canonicalImageOf } from '@/lib/analysis/trace/choice';
import { isWithin } from '@/lib/model/folders';
import { groupBy } from '@/lib/model/group-by';
import { canonicalImage } from '@/lib/model/hosts';
import { findCandidateAutomations, gitSourceOf, policiesOf } from '@/lib/model/links';
import type { Automation, ImagePolicy } from '@/lib/model/objects';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import { find, type Snapshot } from '@/lib/model/snapshot';
import { perRun } from '@/lib/model/tracking/cached';
import { findNearestName } from '@/lib/text/unknown-names';
import type { Marker } from './marker';

/** `isUnmarked` is true if no marker names the policy, as happens when a policy is renamed without its marker. */
export type IntendedPolicy = { policy: ImagePolicy; isUnmarked: boolean };

/** An automation's policies, keyed by their image. The key null has all of them. */
const policiesByImage = perRun(({ snapshot }: Context, automation: Automation) => {
  const policies = policiesOf(snapshot, automation);
  const byImage = groupBy(policies, (policy): string | null => canonicalImageOf(snapshot, policy));
  return byImage.set(null, policies);
});

function imageOnLine({ value, beside }: Marker): string | null {
  const name = beside ?? (value?.includes('/') ? parseImageRef(value).name : null);
  return name && canonicalImage(name);
}

/** Teams reuse policy names, so a policy whose automations all write to other repositories is no candidate. */
function belongsToOtherRepository(
  snapshot: Snapshot,
  policy: ImagePolicy,
  automation: Automation,
): boolean {
  const locationOf = (each: Automation): string | undefined =>
    gitSourceOf(snapshot, each)?.location;
  const locations = findCandidateAutomations(snapshot, policy).map(locationOf);
  return locations.length > 0 && !locations.includes(locationOf(automation));
}

/**
 * Finds the policy with the nearest name among those that follow the image on the marker's line. If only one
 * of them has no marker, that policy is the answer whatever its name.
 */
export function findIntendedPolicy(
  context: Context,
  automation: Automation,
  marker: Marker,
): IntendedPolicy | null {
  // A malformed marker names no policy, but its text usually ends in the name that was meant.
  const name =
    marker.policy?.name ?? /([\w.-]+?)(?::(?:tag|name|digest))?\W*$/.exec(marker.text)?.[1] ?? '';
  const [image, byImage] = [imageOnLine(marker), policiesByImage(context, automation)];
  // The line may name a mirror of the image that the policy follows. Then only the names can be compared.
  const sameImage = image ? byImage.get(image) : undefined;
  const namesakes = findNearestObjects(context.snapshot, automation, {
    kind: 'ImagePolicy',
    namespace: marker.policy?.namespace ?? automation.namespace,
    name,
  }).filter(
    (each): each is ImagePolicy =>
      each.kind === 'ImagePolicy' &&
      each.name === name &&
      (!sameImage || canonicalImageOf(context.snapshot, each) === image) &&
      !belongsToOtherRepository(context.snapshot, each, automation),
  );
  const candidates = [...(sameImage ?? byImage.get(null) ?? []), ...namesakes];
  const unmarked = candidates.filter((each) => markersFor(context, each).markers.length === 0);
  const findNearest = (policies: ImagePolicy[]): ImagePolicy | undefined => {
    const nearest = findNearestName(
      name,
      policies.map((each) => each.name),
    );
    return policies.find((each) => each.name === nearest);
  };
  const own = unmarked.filter((each) => sameImage?.includes(each));
  const renamed = own.length === 1 ? own[0] : findNearest(unmarked);
  const policy = renamed ?? findNearest(candidates);
  return policy ? { policy, isUnmarked: policy === renamed } : null;
}

const misnamedByPolicy = perRun((context: Context, automation: Automation) => {
  const misnamed = (markerLookupOf(context, automation).index?.markers ?? []).filter(
    ({ policy, problem, file }) =>
      policy &&
      !problem &&
      isWithin(file, automation.folder) &&
      !context.files?.output.unapplied.has(file) &&
      ![context.snapshot, ...(context.peers ?? [])].some((each) =>
        find(each, 'ImagePolicy', policy),
      ),
  );
  return groupBy(misnamed, (marker) => findIntendedPolicy(context, automation, marker)?.policy);
});

/** For a policy that no marker names, lists the markers that name a missing policy and were meant for this one. */
export function findMisnamedMarkers(context: Context, policy: ImagePolicy): Marker[] {
  if (markersFor(context, policy).markers.length > 0) return [];
  const markers = findCandidateAutomations(context.snapshot, policy).flatMap(
    (automation) => misnamedByPolicy(context, automation).get(policy) ?? [],
  );
  return [...new Set(markers)];
}
