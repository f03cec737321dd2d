// The markers that name one policy, and whether each is written and applied.
import type { Context } from '@/lib/analysis/context';
import { fieldForKey } from '@/lib/analysis/markers/comment';
import type { Marker } from '@/lib/analysis/markers/marker';
import { isWithin } from '@/lib/model/folders';
import { findCandidateAutomations, gitSourceOf } from '@/lib/model/links';
import { keyOf, type App, type Automation, type Kustomization } from '@/lib/model/objects';
import { cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import {
  appliersOfMarker,
  isMarkerSearchComplete,
  markerLookupOf,
  markersNaming,
  formatFileLine,
} from './marker-lookup';

export type PolicyMarker = {
  marker: Marker;
  /** The automations whose path holds it. */
  writers: Automation[];
  /** The Kustomizations of this cluster that apply it. */
  appliers: Kustomization[];
};

/** `isUnwritten`: there is an automation, all of its repository has been read, and no marker there works. */
export type PolicyMarkers = { markers: PolicyMarker[]; isUnwritten: boolean };

function isWorkingMarker({ marker, writers }: PolicyMarker): boolean {
  return !marker.problem && writers.length > 0;
}

/**
 * Other clusters' folders may name the same policy, so a marker counts only where this cluster writes or applies.
 * Cached, so that a commit reruns only the apps whose lines it changed.
 */
export const markersFor = cachedPair((context: Context, policy: App): PolicyMarkers => {
  const { snapshot } = context;
  const candidates = findCandidateAutomations(snapshot, policy);
  const byPlace = new Map<string, PolicyMarker>();
  for (const automation of candidates) {
    const location = gitSourceOf(snapshot, automation)?.location ?? keyOf(automation.source);
    for (const marker of markersNaming(markerLookupOf(context, automation).index, policy)) {
      const place = `${location} ${formatFileLine(marker)}`;
      const found = byPlace.get(place) ?? {
        marker,
        writers: [],
        appliers: appliersOfMarker(context, automation, marker),
      };
      if (isWithin(marker.file, automation.folder))
        found.writers = found.writers.concat(automation);
      byPlace.set(place, found);
    }
  }
  const markers = [...byPlace.values()];
  return {
    markers,
    isUnwritten:
      !markers.some(isWorkingMarker) &&
      candidates.length > 0 &&
      candidates.every((each) => isMarkerSearchComplete(context, each, policy)),
  };
}, isEquivalent);

/** The markers at which some automation writes the policy's image. */
export function workingMarkersOf(context: Context, policy: App): PolicyMarker[] {
  return markersFor(context, policy).markers.filter(isWorkingMarker);
}

export function markerText({ namespace, name }: App, field = ''): string {
  return `# {"$imagepolicy": "${namespace}:${name}${field}"}`;
}

/** The part of the image that a marker should write, if it writes another than its YAML key takes. */
export function suggestMarkerField({ key, field, object, value }: Marker): Marker['field'] {
  const isContainer =
    key === 'image' &&
    /^(Deployment|StatefulSet|DaemonSet|CronJob|Job|Pod|Rollout)$/.test(object?.kind ?? '');
  const holdsWholeImage = key === 'image' && /\/.*:\w/.test(value ?? '');
  const right = isContainer || holdsWholeImage ? 'image' : fieldForKey(key);
  return right && field && right !== field ? right : null;
}
