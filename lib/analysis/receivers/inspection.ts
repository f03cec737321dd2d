import type { FluxObject, Receiver } from '@/lib/model/objects';
import type { Fault } from './check';
import type { ReceiverEntry } from './entry-checks';
import type { Reachability } from './route-checks';

export type Inspection = {
  receiver: Receiver;
  reachability: Reachability;
  entries: ReceiverEntry[];
  /** The objects that a webhook reaches through the Receiver's working entries. */
  reached: FluxObject[];
  lastDeliveryAt: number | null;
  isFiring: boolean;
  faults: Fault[];
};
