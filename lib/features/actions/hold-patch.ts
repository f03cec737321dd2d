// Builds the merge patch that records a suspension and freezes on an object, and suspends or resumes it to
// match.
import { findGitDeclaration } from '@/lib/analysis/fleet/git-conflict';
import { isHeld, type FreezeHold, type Holds } from '@/lib/model/holds';
import {
  fluxInfoOn,
  FREEZES_ANNOTATION,
  REQUEST_ANNOTATION,
  SUSPEND_IN_GIT_ANNOTATION,
  SUSPEND_REASON_ANNOTATION,
  SUSPENDED_BY_ANNOTATION,
  SUSPENDED_SINCE_ANNOTATION,
  SUSPENDED_UNTIL_ANNOTATION,
} from '@/lib/model/kinds';
import type { FluxObject } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { formatOptionalTime, formatTime } from '@/lib/text/time';

type Annotations = Record<string, string | null>;

function formatFreezes(freezes: FreezeHold[]): string | null {
  const entries = freezes.map(({ since, until, exception, rejoinedAt, ...rest }) => ({
    ...rest,
    since: formatTime(since),
    until: formatTime(until),
    ...(exception && { exception: { by: exception.by, at: formatTime(exception.at) } }),
    ...(rejoinedAt !== null && { rejoinedAt: formatTime(rejoinedAt) }),
  }));
  return entries.length > 0 ? JSON.stringify(entries) : null;
}

function buildAnnotations({ suspension, freezes }: Holds): Annotations {
  return {
    // Only this annotation distinguishes a person's suspension from a freeze, so it is set even when the
    // author is unknown.
    [SUSPENDED_BY_ANNOTATION]: suspension && (suspension.by ?? 'unknown'),
    [SUSPEND_REASON_ANNOTATION]: suspension?.reason ?? null,
    [SUSPENDED_SINCE_ANNOTATION]: formatOptionalTime(suspension?.at),
    [SUSPENDED_UNTIL_ANNOTATION]: formatOptionalTime(suspension?.until),
    [FREEZES_ANNOTATION]: formatFreezes(freezes),
  };
}

export function buildHoldPatch(
  snapshot: Snapshot,
  object: FluxObject,
  holds: Holds,
  now: number,
): { metadata: object; spec?: object } {
  const annotations = buildAnnotations(holds);
  const suspends = isHeld(holds);
  if (suspends === object.suspended) return { metadata: { annotations } };

  if (suspends)
    annotations[SUSPEND_IN_GIT_ANNOTATION] =
      findGitDeclaration(snapshot, object) && formatTime(now);
  const { suspendAnnotation } = fluxInfoOn(object.kind);
  if (!suspendAnnotation) return { metadata: { annotations }, spec: { suspend: suspends || null } };
  annotations[suspendAnnotation] = suspends ? 'disabled' : 'enabled';
  // Changing an annotation does not change `metadata.generation`, so it triggers no reconcile. Request a
  // reconcile explicitly when an input provider is resumed.
  if (!suspends) annotations[REQUEST_ANNOTATION] = formatTime(now);
  return { metadata: { annotations } };
}
