// Parses whether an object is suspended, which suspension or freezes caused that, and whether Git declares
// the suspend field.
import type { ApplyingController, FreezeHold, Suspension } from '@/lib/model/holds';
import {
  FIELD_MANAGER,
  FREEZES_ANNOTATION,
  SUSPEND_IN_GIT_ANNOTATION,
  SUSPEND_REASON_ANNOTATION,
  SUSPENDED_BY_ANNOTATION,
  SUSPENDED_SINCE_ANNOTATION,
  SUSPENDED_UNTIL_ANNOTATION,
} from '@/lib/model/kinds';
import type { SuspensionFields } from '@/lib/model/objects';
import { latest } from '@/lib/text/time';
import { fields, list, redacted, text, time, type Fields } from './fields';
import { isIgnoredByFlux, ownsAnnotation, type FieldManager } from './managers';

const APPLIERS: ApplyingController[] = ['kustomize-controller', 'helm-controller', 'flux-operator'];
const NO_FREEZES: FreezeHold[] = [];

/**
 * Objects frozen by an older Tagtrail (storage format 2) still have that format's annotations. In that
 * format, freeze entries have no id, and a user's timed suspension is stored as a freeze entry whose
 * environment is this value. The suspension annotations describe the freeze instead.
 */
const FORMAT_2_SUSPENSION = ',';

function entriesIn(annotation: unknown): Fields[] {
  try {
    return annotation ? list(JSON.parse(text(annotation))).map(fields) : [];
  } catch {
    return [];
  }
}

function parseFreeze(entry: Fields): FreezeHold[] {
  const [environment, since, until] = [
    text(entry.environment),
    time(entry.since),
    time(entry.until),
  ];
  if (since === null || until === null) return [];
  const exception = fields(entry.exception);
  const resumedAt = time(exception.at);
  return [
    {
      id: text(entry.id) || `${environment}@${until}`,
      environment,
      since,
      until,
      by: text(entry.by),
      reason: redacted(entry.reason),
      reach: entry.reach === 'namespace' || entry.reach === 'object' ? entry.reach : 'cluster',
      exception: resumedAt === null ? null : { by: text(exception.by), at: resumedAt },
      rejoinedAt: time(entry.rejoinedAt),
    },
  ];
}

function parseSuspension(relevantAnnotations: Fields, owners: FieldManager[]): Suspension {
  const note = (key: string): string | null => redacted(relevantAnnotations[key]) || null;
  const since = time(relevantAnnotations[SUSPENDED_SINCE_ANNOTATION]);
  return {
    reason: note(SUSPEND_REASON_ANNOTATION),
    by: note(SUSPENDED_BY_ANNOTATION) ?? owners[0]?.name ?? null,
    at: since ?? latest(owners.map(({ at }) => at)),
    isStartEstimated: since === null,
    until: time(relevantAnnotations[SUSPENDED_UNTIL_ANNOTATION]),
  };
}

/**
 * Returns the object's own suspension, or null if it is suspended only because of a freeze. `owners` are the
 * field managers that own the suspend field, and `isDeclaredInGit` says that one of them applies it from Git.
 */
function findOwnSuspension(
  annotations: Fields,
  entries: Fields[],
  managers: FieldManager[],
  owners: FieldManager[],
  isDeclaredInGit: boolean,
): Suspension | null {
  // When a freeze reaches a suspended object, Tagtrail records that suspension in the suspended-by annotation.
  // Without the annotation only the freeze is left, whoever first set the suspend field.
  const isForFreezeAlone =
    entries.some(({ id, exception }) => id && !exception) && !annotations[SUSPENDED_BY_ANNOTATION];
  if (isForFreezeAlone && !isDeclaredInGit) return null;

  const tagtrail = managers.find(({ name }) => name === FIELD_MANAGER);
  if (owners.length > 0 && !owners.some((owner) => owner === tagtrail)) {
    // Someone else suspended the object, so ignore Tagtrail's annotations. `flux resume` leaves them behind
    // from an earlier suspension.
    const relevantAnnotations = Object.entries(annotations).filter(
      ([key]) => !tagtrail || !ownsAnnotation(tagtrail, key),
    );
    return parseSuspension(Object.fromEntries(relevantAnnotations), owners);
  }
  if (!isDeclaredInGit && entries.some(({ id }) => !id)) {
    const [own] = entries
      .filter(({ environment }) => environment === FORMAT_2_SUSPENSION)
      .flatMap(parseFreeze);
    if (!own) return null;
    const { reason, by, since, until } = own;
    return { reason: reason || null, by: by || null, at: since, isStartEstimated: false, until };
  }
  return parseSuspension(annotations, owners);
}

function findApplier(metadata: Fields, managers: FieldManager[]): ApplyingController | null {
  const applier = APPLIERS.find((each) => managers.some(({ name }) => name === each));
  return applier === 'kustomize-controller' && isIgnoredByFlux(metadata) ? null : (applier ?? null);
}

/**
 * Detects that Tagtrail overrode a suspend field that Git declares. The override takes field ownership from
 * Flux, so until Flux next applies the object, only Tagtrail's annotation shows that Git declares the field.
 */
function findTakeover(
  metadata: Fields,
  managers: FieldManager[],
): SuspensionFields['suspendTakenFrom'] {
  const takenAt = time(fields(metadata.annotations)[SUSPEND_IN_GIT_ANNOTATION]);
  if (takenAt === null) return null;
  const unchangedManagers = managers.filter(
    ({ at, owned }) => owned['f:spec'] && (at ?? 0) <= takenAt,
  );
  const applier = findApplier(metadata, unchangedManagers);
  return applier && { applier, at: takenAt };
}

/** `switchAnnotation` is the annotation that suspends a kind with no `spec.suspend`. */
export function parseSuspensionFields(
  metadata: Fields,
  spec: Fields,
  managers: FieldManager[],
  switchAnnotation?: string,
): SuspensionFields {
  const annotations = fields(metadata.annotations);
  const owners = managers.filter((manager) =>
    switchAnnotation
      ? ownsAnnotation(manager, switchAnnotation)
      : fields(manager.owned['f:spec'])['f:suspend'],
  );
  const suspended = switchAnnotation
    ? text(annotations[switchAnnotation]).toLowerCase() === 'disabled'
    : spec.suspend === true;
  const entries = entriesIn(annotations[FREEZES_ANNOTATION]);
  const freezes = entries
    .filter(({ environment }) => environment !== FORMAT_2_SUSPENSION)
    .flatMap(parseFreeze);
  const suspendDeclaredBy = findApplier(metadata, owners);
  // Resuming in Tagtrail removes the suspended-by annotation. If the annotation is still there, the object
  // was resumed by Flux reapplying it from Git.
  const wasUndone =
    !suspended &&
    suspendDeclaredBy &&
    annotations[SUSPEND_IN_GIT_ANNOTATION] &&
    annotations[SUSPENDED_BY_ANNOTATION];
  return {
    suspended,
    suspension: suspended
      ? findOwnSuspension(annotations, entries, managers, owners, suspendDeclaredBy !== null)
      : null,
    freezes: freezes.length > 0 ? freezes : NO_FREEZES,
    suspendDeclaredBy,
    suspendTakenFrom: findTakeover(metadata, managers),
    undoneSuspension: wasUndone ? parseSuspension(annotations, []) : null,
  };
}
