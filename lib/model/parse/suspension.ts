// Reads whether an object is suspended, which holds keep it so, and whether Git declares the setting.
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
 * An object that format 2 froze still carries that format's annotations. Its entries have no id, the annotations of
 * a person's suspension describe the freeze, and a person's timed suspension is an entry with this environment.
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
    },
  ];
}

function parseSuspension(notes: Fields, owners: FieldManager[]): Suspension {
  const note = (key: string): string | null => redacted(notes[key]) || null;
  const since = time(notes[SUSPENDED_SINCE_ANNOTATION]);
  return {
    reason: note(SUSPEND_REASON_ANNOTATION),
    by: note(SUSPENDED_BY_ANNOTATION) ?? owners[0]?.name ?? null,
    at: since ?? latest(owners.map(({ at }) => at)),
    isStartEstimated: since === null,
    until: time(notes[SUSPENDED_UNTIL_ANNOTATION]),
  };
}

/** The suspension that a suspended object has besides its freezes. `owners` are the managers of the suspend field. */
function findOwnSuspension(
  annotations: Fields,
  entries: Fields[],
  managers: FieldManager[],
  owners: FieldManager[],
): Suspension | null {
  const tagtrail = managers.find(({ name }) => name === FIELD_MANAGER);
  if (owners.length > 0 && !owners.some((owner) => owner === tagtrail)) {
    // `flux resume` leaves Tagtrail's annotations behind, and they must not explain someone else's later suspension.
    const notes = Object.entries(annotations).filter(
      ([key]) => !tagtrail || !ownsAnnotation(tagtrail, key),
    );
    return parseSuspension(Object.fromEntries(notes), owners);
  }
  if (entries.some(({ id }) => !id)) {
    const [own] = entries
      .filter(({ environment }) => environment === FORMAT_2_SUSPENSION)
      .flatMap(parseFreeze);
    if (!own) return null;
    const { reason, by, since, until } = own;
    return { reason: reason || null, by: by || null, at: since, isStartEstimated: false, until };
  }
  const isForFreezeAlone =
    entries.some(({ exception }) => !exception) && !annotations[SUSPENDED_BY_ANNOTATION];
  return isForFreezeAlone ? null : parseSuspension(annotations, owners);
}

function findApplier(metadata: Fields, managers: FieldManager[]): ApplyingController | null {
  const applier = APPLIERS.find((each) => managers.some(({ name }) => name === each));
  return applier === 'kustomize-controller' && isIgnoredByFlux(metadata) ? null : (applier ?? null);
}

/** Suspending takes the field from the applier. Until the applier next writes, only Tagtrail's annotation shows that Git declares it. */
function findTakeover(
  metadata: Fields,
  managers: FieldManager[],
): SuspensionFields['suspendTakenFrom'] {
  const takenAt = time(fields(metadata.annotations)[SUSPEND_IN_GIT_ANNOTATION]);
  if (takenAt === null) return null;
  const silent = managers.filter(({ at, owned }) => owned['f:spec'] && (at ?? 0) <= takenAt);
  const applier = findApplier(metadata, silent);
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
  // Tagtrail's Resume removes the author's name, and Git does not.
  const wasUndone =
    !suspended &&
    suspendDeclaredBy &&
    annotations[SUSPEND_IN_GIT_ANNOTATION] &&
    annotations[SUSPENDED_BY_ANNOTATION];
  return {
    suspended,
    suspension: suspended ? findOwnSuspension(annotations, entries, managers, owners) : null,
    freezes: freezes.length > 0 ? freezes : NO_FREEZES,
    suspendDeclaredBy,
    suspendTakenFrom: findTakeover(metadata, managers),
    undoneSuspension: wasUndone ? parseSuspension(annotations, []) : null,
  };
}
