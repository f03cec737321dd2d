// Builds an incident's activity list, which shows who did what and when.
import type { IncidentEvent, VisibleIncident } from '@/lib/auth/scope/incident-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { describeAction } from '@/lib/features/audit/action-words';
import { dataOf } from '@/lib/model/mentions';
import { idOf, keyOf } from '@/lib/model/objects';
import type { TimeRange } from '@/lib/store/history-store';
import { namespaceOf } from '@/lib/store/incident';
import { say, type Text } from '@/lib/text/spans';
import { formatTime } from '@/lib/text/time';
import { listOf } from '@/lib/text/words';

export type Activity = {
  at: string;
  actor: string | null;
  text: string;
  detail: Text | string;
  isNote: boolean;
};

const EVENT_PHRASES: Record<IncidentEvent['type'], string> = {
  opened: 'opened the incident',
  reopened: 'reopened the incident, because the fault came back',
  recovered: 'resolved the incident',
  accepted: 'closed the incident, because a finding was accepted',
  deleted: 'closed the incident, because an affected object was deleted',
  superseded: 'closed the incident, because another incident now tracks the fault',
  closed: 'closed the incident',
  acknowledged: 'acknowledged the incident',
  note: 'wrote a note',
};

/** Describes an event in words. `total` is the number of the incident's namespaces that the reader may see. */
function describeEvent(event: IncidentEvent, total: number): string {
  const { type, actor, namespaces, restrictedTo = [] } = event;
  if (type === 'closed' && actor === null) return 'recorded that a person closed the incident';
  if (type === 'note' && restrictedTo.length > 1) return 'wrote a restricted note';
  const names = namespaces?.map((namespace) => namespace ?? 'the cluster') ?? [];
  const isPartial = names.length > 0 && names.length < total;
  return `${EVENT_PHRASES[type]}${isPartial ? ` for ${listOf(names)}` : ''}`;
}

/**
 * Lists an incident's events and related audit records, oldest first. `objectIds` selects the objects whose
 * audit records are included.
 */
export function listActivity(
  { audit }: Viewer,
  { cluster, log, members }: VisibleIncident,
  objectIds: Set<string>,
  { from, to }: TimeRange,
): Activity[] {
  const namespaces = new Set(members.map(namespaceOf));
  const events = log.map((event) => ({
    at: event.at,
    actor: event.actor,
    text: describeEvent(event, namespaces.size),
    detail: event.text,
    isNote: event.type === 'note',
  }));
  const audited = audit
    .between(cluster, from, to, [...objectIds])
    .filter(
      (record) =>
        objectIds.has(idOf(record)) && !['note', 'acknowledge', 'close'].includes(record.action),
    )
    .map(({ at, actor, action, reason, detail, ...object }) => ({
      at,
      actor,
      text: `asked to ${describeAction(action).toLowerCase()} ${keyOf(object)}`,
      detail: reason
        ? say`“${dataOf([], reason)}”${detail ? say` ${dataOf([], detail)}` : ''}`
        : detail,
      isNote: false,
    }));
  return [...events, ...audited]
    .sort((a, b) => a.at - b.at)
    .map((each) => ({ ...each, at: formatTime(each.at) }));
}
