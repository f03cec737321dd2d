import type { Controller, Pod } from '@/lib/model/controller-objects';
import type { Health } from '@/lib/model/health';
import { leaderOf, podsOf } from '@/lib/model/pods';
import type { Snapshot } from '@/lib/model/snapshot';
import { formatBytes, formatCores } from '@/lib/text/quantity';
import { formatOptionalTime } from '@/lib/text/time';

export type PodRow = {
  name: string;
  health: Health;
  version: string | null;
  limits: string;
  restarts: number;
  lastEnd: { reason: string; at: string | null } | null;
  startedAt: string | null;
};

function healthOf({ eviction, deleting, waiting, running, ready }: Pod, isLeader: boolean): Health {
  if (eviction) return { level: 'warning', label: 'Evicted' };
  if (deleting) return { level: 'pending', label: 'Stopping' };
  if (waiting?.endsWith('BackOff')) return { level: 'critical', label: waiting };
  if (!running) return { level: 'pending', label: waiting ?? 'Not running' };
  if (!isLeader) return { level: 'suspended', label: 'Standby' };
  return ready
    ? { level: 'healthy', label: 'Leader' }
    : { level: 'pending', label: 'Leader, not ready' };
}

function describeLimits({ cpu, memory }: Pod['limits']): string {
  return (
    [cpu && formatCores(cpu), memory && formatBytes(memory)].filter(Boolean).join(', ') || 'None'
  );
}

/** Returns one table row for each of a controller's pods. The leader comes first, then the newest pods. */
export function buildPodRows(snapshot: Snapshot, controller: Controller): PodRow[] {
  const leader = leaderOf(snapshot, controller)?.pod;
  return podsOf(snapshot, controller)
    .sort(
      (a, b) =>
        Number(b === leader) - Number(a === leader) || (b.createdAt ?? 0) - (a.createdAt ?? 0),
    )
    .map((pod) => ({
      name: pod.name,
      health: healthOf(pod, pod === leader),
      version: pod.version,
      limits: describeLimits(pod.limits),
      restarts: pod.restarts,
      lastEnd: pod.lastTermination && {
        reason: pod.lastTermination.reason,
        at: formatOptionalTime(pod.lastTermination.at),
      },
      startedAt: formatOptionalTime(pod.running?.since),
    }));
}
