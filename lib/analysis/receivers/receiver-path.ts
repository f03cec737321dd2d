// Groups a Receiver's checks by the steps that a webhook passes through.
import { CHECKS, STEPS, type WebhookStep } from '@/lib/analysis/receivers/check';
import { filtersEvents } from '@/lib/analysis/receivers/event-checks';
import { SEVERITIES } from '@/lib/model/finding';
import type { Level } from '@/lib/model/health';
import { dataOf } from '@/lib/model/mentions';
import { keyOf } from '@/lib/model/objects';
import type { Text } from '@/lib/text/spans';
import { count } from '@/lib/text/words';
import type { Inspection } from './inspection';

export type PathStep<Prose = string> = { label: string; level: Level | 'info'; detail: Prose };

/** Describes a step that has no failed check. `isKnown` is false if the step could not be checked. */
function describePathStep(
  step: Exclude<WebhookStep, 'delivery'>,
  inspection: Inspection,
): [label: string, isKnown: boolean, detail: Text | string] {
  const { receiver, reachability, entries, reached, lastDeliveryAt } = inspection;
  const { way, receiverPort, isRouteKnown, isPolicyKnown } = reachability;
  const noRouteText =
    lastDeliveryAt !== null
      ? 'Not visible to Tagtrail'
      : isRouteKnown
        ? 'None found'
        : 'Cannot be read';
  switch (step) {
    case 'route':
      return ['Route', way !== null, way ? way.rule?.host || way.route : noRouteText];
    case 'service':
      return ['Service', way !== null, way ? `${way.service.name}:${way.port}` : 'Not known'];
    case 'port':
      return [
        `Port ${receiverPort}`,
        way ? way.reaches === 'receiver' && isPolicyKnown : lastDeliveryAt !== null,
        !way
          ? lastDeliveryAt === null
            ? 'Not known'
            : 'Webhooks arrive'
          : way.reaches !== 'receiver'
            ? 'Not reached'
            : isPolicyKnown
              ? 'Open'
              : 'Cannot read NetworkPolicies',
      ];
    case 'receiver':
      return ['Receiver', receiver.ready?.status === 'True', receiver.type];
    case 'events':
      return ['Events', true, (filtersEvents(receiver) && receiver.events.join(', ')) || 'All'];
    case 'targets': {
      const unread = entries.filter(({ isKnown }) => !isKnown).length;
      const [only] = reached;
      const amount = count(reached.length, 'object');
      const targets = reached.length === 1 && only ? dataOf(only, keyOf(only), amount) : amount;
      return [
        'Targets',
        unread === 0,
        unread > 0 ? `${count(unread, 'target')} not checked` : targets,
      ];
    }
  }
}

export function buildReceiverPath(inspection: Inspection): PathStep<Text | string>[] {
  return STEPS.filter((step) => step !== 'delivery').map((step) => {
    const [label, isKnown, detail] = describePathStep(step, inspection);
    const severities = inspection.faults
      .map(({ id }) => CHECKS[id])
      .filter((check) => check.step === step)
      .map(({ severity }) => severity);
    return {
      label,
      detail,
      level:
        SEVERITIES.find((each) => severities.includes(each)) ?? (isKnown ? 'healthy' : 'unknown'),
    };
  });
}
