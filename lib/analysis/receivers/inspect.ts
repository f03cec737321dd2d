// Every check on every Receiver, and what follows from them: which sources a webhook reaches.
import type { Context } from '@/lib/analysis/context';
import { outageBehind } from '@/lib/analysis/outages';
import { controllerOf } from '@/lib/model/controllers';
import type { FluxObject, Receiver } from '@/lib/model/objects';
import { all, hasPassed, type Snapshot } from '@/lib/model/snapshot';
import { cachedPair, isAlike } from '@/lib/model/tracking/cached';
import { DAY, HOUR, latest } from '@/lib/text/time';
import { CHECKS, type CheckId, type Fault } from './check';
import { lastDeliveryTo } from './deliveries';
import { deliveryFaults } from './delivery-checks';
import { entriesOf } from './entry-checks';
import { eventFaults } from './event-checks';
import type { Inspection } from './inspection';
import { reachabilityOf } from './route-checks';
import { stateFaults } from './state-checks';
import { receiversOf, targetFaults } from './target-checks';

/** How long a delivery counts as proof. Its annotation stays on the target even after the webhook is deleted. */
const PROOF_LASTS = 30 * DAY;

/** All but what the metrics say, which are of all of a controller's Receivers together. */
const inspect = cachedPair((context: Context, receiver: Receiver): Inspection => {
  const { snapshot } = context;
  const reachability = reachabilityOf(snapshot, receiver);
  const entries = entriesOf(snapshot, receiver);
  const reached = [...new Set(entries.flatMap(({ objects }) => objects))];
  const lastDeliveryAt = latest(reached.map((object) => lastDeliveryTo(context, object)));
  // If webhooks do arrive, they come by a route that Tagtrail cannot see, and the routing fault is false.
  const isDisproved = ({ id }: Fault): boolean =>
    lastDeliveryAt !== null &&
    (id === 'route-not-found' || !hasPassed(snapshot, lastDeliveryAt + HOUR));
  const faults = [
    ...reachability.faults.filter((fault) => !isDisproved(fault)),
    ...stateFaults(snapshot, receiver),
    ...eventFaults(receiver),
    ...targetFaults(snapshot, receiver, entries, reached),
  ];
  const isFiring = lastDeliveryAt !== null && !hasPassed(snapshot, lastDeliveryAt + PROOF_LASTS);
  return { receiver, reachability, entries, reached, lastDeliveryAt, isFiring, faults };
});

const activeReceivers = (snapshot: Snapshot): Receiver[] =>
  all(snapshot, 'Receiver').filter(({ deleting }) => !deleting);

export function inspectionOf(context: Context, receiver: Receiver): Inspection {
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

export function inspectionsOf(context: Context): Inspection[] {
  return activeReceivers(context.snapshot).map((receiver) => inspectionOf(context, receiver));
}

const MISSES: Partial<Record<FluxObject['kind'], CheckId>> = {
  ImageRepository: 'events-miss-image-push',
  GitRepository: 'events-miss-git-push',
};

/** `broken`: a Receiver names it, but no webhook would get through. */
export type Coverage = {
  state: 'firing' | 'configured' | 'broken' | 'none';
  receiver: Receiver | null;
  /** The fault lies before the Receiver (route, Service, port or controller), so a new Receiver would not help. */
  isWayBlocked: boolean;
};

/** Cached, so that one delivery does not rerun every source that the Receiver covers. */
const reachOf = cachedPair((context: Context, receiver: Receiver) => {
  const { reached, faults, isFiring } = inspect(context, receiver);
  return {
    receiver,
    reached: new Set(reached),
    faults: faults.map(({ id }) => ({ id })),
    isFiring,
  };
}, isAlike);

export function coverageOf(context: Context, source: FluxObject): Coverage {
  const naming = receiversOf(context.snapshot, source)
    .filter(({ deleting }) => !deleting)
    .map((each) => reachOf(context, each));
  const working = naming.find(
    ({ receiver, reached, faults }) =>
      reached.has(source) &&
      !outageBehind(context, receiver) &&
      faults.every(({ id }) => !CHECKS[id].blocks && id !== MISSES[source.kind]),
  );

  const state = working
    ? !working.isFiring || lastDeliveryTo(context, source) === null
      ? 'configured'
      : 'firing'
    : naming.length > 0
      ? 'broken'
      : 'none';
  const isWayBlocked =
    !working &&
    naming.some(({ faults }) =>
      faults.some(
        ({ id }) =>
          CHECKS[id].blocks &&
          (id === 'receiver-unwatched' || ['route', 'service', 'port'].includes(CHECKS[id].step)),
      ),
    );
  return {
    state,
    isWayBlocked,
    receiver: (working ?? naming[0])?.receiver ?? null,
  };
}
