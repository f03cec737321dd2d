import { kubectl } from '@/lib/model/commands';
import type { Controller } from '@/lib/model/controller-objects';
import { leaderOf } from '@/lib/model/pods';
import type { Snapshot } from '@/lib/model/snapshot';

/**
 * Builds a kubectl command that deletes the leader pod, or all of the controller's pods if the leader is
 * unknown.
 */
export function restartCommand(snapshot: Snapshot, controller: Controller): string {
  const leader = leaderOf(snapshot, controller)?.pod;
  const labels = Object.entries(controller.podLabels).map((pair) => pair.join('='));
  const pods = leader ? [leader.name] : ['-l', labels.join(',') || `app=${controller.name}`];
  return kubectl(snapshot, controller.namespace, 'delete', 'pod', ...pods);
}
