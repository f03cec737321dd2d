import type { Logger } from 'pino';
import type { Monitor } from '@/lib/engine/monitor';
import type { Controller } from '@/lib/model/controller-objects';
import { FIELD_MANAGER, KINDS } from '@/lib/model/kinds';
import type { FluxObject } from '@/lib/model/objects';
import type { Action } from '@/lib/store/entry';
import { formatTime, SECOND } from '@/lib/text/time';
import { capitalise, messageOf } from '@/lib/text/words';

/** The API server's own audit log sees only Tagtrail's account, so an Event names the person. */
export async function createActionEvent(
  log: Logger,
  monitor: Monitor,
  object: FluxObject | Controller,
  { actor, action, at }: Action,
): Promise<void> {
  const { kind, namespace, name, uid } = object;
  const time = formatTime(at - (at % SECOND));
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { namespace, generateName: `${name.slice(0, 200).replace(/\W+$/, '')}-` },
    involvedObject: {
      apiVersion: 'apiVersion' in object ? object.apiVersion : 'apps/v1',
      kind,
      namespace,
      name,
      uid,
    },
    type: 'Normal',
    reason: `${capitalise(action)}Requested`,
    message: `${actor} asked to ${action} it, through Tagtrail`,
    source: { component: FIELD_MANAGER },
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
  };
  // The action has been taken either way, and the audit log has it.
  await monitor.connection.api
    .create({ apiVersion: 'v1', plural: KINDS.Event.plural }, namespace, event)
    .catch((error: unknown) =>
      log.warn({ cluster: monitor.name }, `Could not write an Event: ${messageOf(error)}`),
    );
}
