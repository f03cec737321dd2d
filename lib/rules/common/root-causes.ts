// The root causes that several rules share. Their keys are stored with incidents.
import type { FindingHead, Subject } from '@/lib/model/finding';
import { idOf } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import type { IncidentTraits, RootCause } from '@/lib/rules/rule';

export function separateRootCause(_: Snapshot, { code, object }: FindingHead): RootCause {
  return { key: `${code} ${idOf(object)}` };
}

function controllerRootCause(isStopped: boolean, controller: Subject): RootCause {
  const { namespace, name } = controller;
  return {
    key: `${isStopped ? 'stopped' : 'ailing'} ${idOf(controller)}`,
    controller: { namespace: namespace ?? '', name, isStopped },
  };
}

/** The root cause of all that a controller has stopped doing. */
export function stoppedControllerCause(controller: Subject): RootCause {
  return controllerRootCause(true, controller);
}

export const CONTROLLER_STOPPED: IncidentTraits = {
  rootCause: (_, { object }) => stoppedControllerCause(object),
};

/** Has a different key from `CONTROLLER_STOPPED`, or a new hang would join a leak's days-old incident. */
export const CONTROLLER_DEGRADED: IncidentTraits = {
  rootCause: (_, { object }) => controllerRootCause(false, object),
};
