// Root causes that several rules share. Their keys are stored with incidents, so they must stay stable.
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

/** The shared root cause of every finding that results from this controller having stopped working. */
export function stoppedControllerCause(controller: Subject): RootCause {
  return controllerRootCause(true, controller);
}

export const CONTROLLER_STOPPED: IncidentTraits = {
  rootCause: (_, { object }) => stoppedControllerCause(object),
};

/**
 * For a controller that still works but is unhealthy. The key differs from that of `CONTROLLER_STOPPED`, so
 * that a new hang opens its own incident instead of joining an old incident about a leak.
 */
export const CONTROLLER_DEGRADED: IncidentTraits = {
  rootCause: (_, { object }) => controllerRootCause(false, object),
};
