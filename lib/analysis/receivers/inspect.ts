// Runs all checks on Receivers, and works out which sources are triggered by a working webhook.
import type { Context } from '@/lib/analysis/context';
import { findOutageAffecting } from '@/lib/analysis/outages';
import { controllerOf } from '@/lib/model/controllers';
import type { FluxObject, Receiver } from '@/lib/model/objects';
import { all, hasPassed, type Snapshot } from '@/lib/model/snapshot';
import { cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import { DAY, HOUR, latest } from '@/lib/text/time';
import { CHECKS, type CheckId, type Fault } from './check';
import { lastDeliveryTo } from './deliveries';
import { deliveryFaults } from './delivery-checks';
import { listReceiverEntries } from './entry-checks';
import { eventFaults } from './event-checks';
import type { Inspection } from './inspection';
import { checkReachability } from './route-checks';
import { stateFaults } from './state-checks';
import { receiversOf, targetFaults } from './target-checks';

/**
 * How long a Receiver counts as firing after its last delivery. A limit is needed because the delivery's
 * annotation stays on the target even after the webhook is deleted at the sender.
 */
const DELIVERY_VALID_FOR = 30 * DAY;

/**
 * Runs the checks that concern one Receiver alone. Checks based on metrics are added later, because the
 * metrics combine all of a controller's Receivers.
 */
const inspect = cachedPair((context: Context, receiver: Receiver): Inspection => {
  const { snapshot } = context;
  const reachability = checkReachability(snapshot, receiver);
  const entries = listReceiverEntries(snapshot, receiver);
  const reached = [...new Set(entries.flatMap(({ objects }) => objects))];
  const lastDeliveryAt = latest(reached.map((object) => lastDeliveryTo(context, object)));
  // If webhooks do arrive, they use a route that Tagtrail cannot see, so a routing fault would be a false
  // alarm.
  const isDisproved = ({ id }: Fault): boolean =>
    lastDeliveryAt !== null &&
    (id === 'route-not-found' || !hasPassed(snapshot, lastDeliveryAt + HOUR));
  const faults = [
    ...reachability.faults.filter((fault) => !isDisproved(fault)),
    ...stateFaults(snapshot, receiver),
    ...eventFaults(receiver),
    ...targetFaults(snapshot, receiver, entries, reached),
  ];
  const isFiring =
    lastDeliveryAt !== null && !hasPassed(snapshot, lastDeliveryAt + DELIVERY_VALID_FOR);
  return { receiver, reachability, entries, reached, lastDeliveryAt, isFiring, faults };
});

const activeReceivers = (snapshot: Snapshot): Receiver[] =>
  all(snapshot, 'Receiver').filter(({ deleting }) => !deleting);

export function inspectReceiver(context: Context, receiver: Receiver): Inspection {
  const { snapshot } = context;
  const [inspection, controller] = [inspect(context, receiver), controllerOf(snapshot, receiver)];
  const inspectPeers = (): Inspection[] =>
    activeReceivers(snapshot)
      .filter((each) => controllerOf(snapshot, each) === controller)
      .map((each) => inspect(context, each));
  return {
    ...inspection,
    faults: [
      ...inspection.faults,
      ...deliveryFaults(context, controller, inspection, inspectPeers),
    ],
  };
}

export function inspectAllReceivers(context: Context): Inspection[] {
  return activeReceivers(context.snapshot).map((receiver) => inspectReceiver(context, receiver));
}

const MISSED_PUSH_CHECKS: Partial<Record<FluxObject['kind'], CheckId>> = {
  ImageRepository: 'events-miss-image-push',
  GitRepository: 'events-miss-git-push',
};

/**
 * Whether webhooks trigger a source. `broken` means that a Receiver lists the source as a target, but no
 * webhook would get through.
 */
export type ReceiverCoverage = {
  state: 'firing' | 'configured' | 'broken' | 'none';
  receiver: Receiver | null;
  /**
   * True if the fault is in the route, Service, port or controller, so that adding a new Receiver would not
   * help.
   */
  isWayBlocked: boolean;
};

/**
 * Leaves out the delivery time, so that each new delivery does not re-evaluate every source that the Receiver
 * targets.
 */
const summariseInspection = cachedPair((context: Context, receiver: Receiver) => {
  const { reached, faults, isFiring } = inspect(context, receiver);
  return {
    receiver,
    reached: new Set(reached),
    faults: faults.map(({ id }) => ({ id })),
    isFiring,
  };
}, isEquivalent);

export function findWebhookCoverage(context: Context, source: FluxObject): ReceiverCoverage {
  const targetingReceivers = receiversOf(context.snapshot, source)
    .filter(({ deleting }) => !deleting)
    .map((each) => summariseInspection(context, each));
  const working = targetingReceivers.find(
    ({ receiver, reached, faults }) =>
      reached.has(source) &&
      !findOutageAffecting(context, receiver) &&
      faults.every(({ id }) => !CHECKS[id].blocks && id !== MISSED_PUSH_CHECKS[source.kind]),
  );

  const state = working
    ? !working.isFiring || lastDeliveryTo(context, source) === null
      ? 'configured'
      : 'firing'
    : targetingReceivers.length > 0
      ? 'broken'
      : 'none';
  const isWayBlocked =
    !working &&
    targetingReceivers.some(({ faults }) =>
      faults.some(
        ({ id }) =>
          CHECKS[id].blocks &&
          (id === 'receiver-unwatched' || ['route', 'service', 'port'].includes(CHECKS[id].step)),
      ),
    );
  return {
    state,
    isWayBlocked,
    receiver: (working ?? targetingReceivers[0])?.receiver ?? null,
  };
}
