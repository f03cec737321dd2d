import { z } from 'zod';
import {
  succeededProgress,
  refusedProgress,
  rejectedResult,
  type ActionResult,
} from '@/lib/auth/scope/audited';
import type { VisibleIncident } from '@/lib/auth/scope/incident-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { MAX_NOTE_LENGTH } from '@/lib/features/actions/limits';
import { write } from '@/lib/features/operation';
import type { InternalActionName } from '@/lib/store/audit-store';
import type { LogEntry } from '@/lib/store/incident';
import { redact } from '@/lib/text/redact';
import { NO_INCIDENT } from './incidents';
import { findRights, refusalToAcknowledge, refusalToClose, type IncidentRights } from './rights';

// The actions on an incident: acknowledge it, add a note, and close it. They change nothing in the cluster,
// so `--read-only` allows them. Each action applies only to the namespaces where the user has permission to
// act.

const MAX_NOTES = 1000;

const idInput = z.object({ id: z.string() });

type Amendment = {
  action: InternalActionName;
  toEntry(rights: IncidentRights): Omit<LogEntry, 'at' | 'actor'>;
  findRefusal(incident: VisibleIncident, rights: IncidentRights): string | null;
};

async function amend(viewer: Viewer, id: string, amendment: Amendment): Promise<ActionResult> {
  const found = await viewer.readWithPermissions((settled) => {
    const incident = settled.incidents.get(id);
    return incident && { incident, rights: findRights(settled, incident) };
  });
  if (!found) return rejectedResult(NO_INCIDENT);
  const { incident, rights } = found;
  const { object } = (rights.members[0] ?? incident.members[0]).finding;
  const intent = { ...object, namespace: object.namespace ?? '', action: amendment.action };

  return viewer.audited(intent, async (authorise) => {
    const writer = await authorise(...rights.permissions);
    // Read the incident again, because it may have changed during the permission check.
    const latest = viewer.incidents.get(id) ?? incident;
    const namespaces = new Set(rights.refusal ? [object.namespace] : rights.namespaces);
    const members = latest.members.filter(
      ({ finding }) => rights.isClusterWide || namespaces.has(finding.object.namespace),
    );
    const granted = { ...rights, members, namespaces: [...namespaces] };
    const refusal = amendment.findRefusal(latest, granted);
    if (refusal) return refusedProgress('denied', refusal);
    writer.amendIncident(id, amendment.toEntry(granted));
    return succeededProgress('');
  });
}

function coverageOf({ isClusterWide, namespaces }: IncidentRights): Pick<LogEntry, 'namespaces'> {
  return isClusterWide ? {} : { namespaces };
}

export const acknowledge = write({
  name: 'acknowledge',
  input: idInput,
  complaints: { id: NO_INCIDENT },
  run: (viewer, { id }) =>
    amend(viewer, id, {
      action: 'acknowledge',
      toEntry: (rights) => ({ type: 'acknowledged', text: '', ...coverageOf(rights) }),
      findRefusal: refusalToAcknowledge,
    }),
});

/**
 * Adds a note. Its readers are the tenants of the namespaces that the incident affects when the note is
 * written. The form lists those namespaces.
 */
export const addNote = write({
  name: 'addNote',
  input: idInput.extend({
    text: z.string().trim().min(1).max(MAX_NOTE_LENGTH).transform(redact),
    isRestricted: z.boolean().default(false),
  }),
  complaints: {
    id: NO_INCIDENT,
    text: `Enter a note of up to ${MAX_NOTE_LENGTH} characters.`,
    isRestricted: 'Choose who may read the note.',
  },
  run: (viewer, { id, text, isRestricted }) =>
    amend(viewer, id, {
      action: 'note',
      toEntry: ({ namespaces }) => ({
        type: 'note',
        text,
        namespaces,
        ...(isRestricted && { restrictedTo: namespaces }),
      }),
      findRefusal: ({ log }) =>
        log.filter(({ type }) => type === 'note').length < MAX_NOTES
          ? null
          : 'This incident already has the maximum number of notes.',
    }),
});

/**
 * Closes an incident by hand. This is for incidents that cannot resolve automatically, for example because
 * the cluster was removed or the object stays suspended.
 */
export const closeIncident = write({
  name: 'closeIncident',
  input: idInput,
  complaints: { id: NO_INCIDENT },
  run: (viewer, { id }) =>
    amend(viewer, id, {
      action: 'close',
      toEntry: ({ namespaces }) => ({
        type: 'closed',
        text: 'Tagtrail did not see a recovery.',
        namespaces,
      }),
      findRefusal: refusalToClose,
    }),
});
