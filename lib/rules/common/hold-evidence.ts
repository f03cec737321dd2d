import type { Freeze, Suspension } from '@/lib/model/holds';
import { dataOf } from '@/lib/model/mentions';
import type { FluxObject } from '@/lib/model/objects';
import type { RichEvidence } from '@/lib/model/rich-finding';
import { formatTime } from '@/lib/text/time';

export function freezeEvidence(object: FluxObject, { by, reason, until }: Freeze): RichEvidence[] {
  return [
    { label: 'Frozen by', value: dataOf(object, by) },
    { label: 'Reason for the freeze', value: dataOf(object, reason) },
    { label: 'Frozen until', value: formatTime(until) },
  ];
}

export function suspensionEvidence(
  object: FluxObject,
  { by, reason, until }: Suspension,
): RichEvidence[] {
  return [
    { label: 'Suspended by', value: dataOf(object, by ?? 'Not recorded') },
    ...(reason ? [{ label: 'Reason', value: dataOf(object, reason) }] : []),
    ...(until ? [{ label: 'Until', value: formatTime(until) }] : []),
  ];
}
