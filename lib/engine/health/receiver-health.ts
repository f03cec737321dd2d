import { findOutageAffecting } from '@/lib/analysis/outages';
import { CHECKS } from '@/lib/analysis/receivers/check';
import type { Inspection } from '@/lib/analysis/receivers/inspection';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import { SEVERITIES } from '@/lib/model/finding';
import type { Health } from '@/lib/model/health';
import { isLive } from '@/lib/model/snapshot';
import { isUnchecked } from '@/lib/rules/evaluate';
import { NOT_CHECKED } from './object-health';

export function healthOfReceiver(
  context: EvaluatedCluster,
  { receiver, faults, isFiring }: Inspection,
): Health {
  const worst = SEVERITIES.find((severity) =>
    faults.some(({ id }) => CHECKS[id].severity === severity),
  );
  if (worst === 'critical') return { level: 'critical', label: 'Miswired' };
  if (findOutageAffecting(context, receiver)) return { level: 'critical', label: 'No controller' };
  if (worst === 'warning')
    return { level: 'warning', label: receiver.suspended ? 'Suspended' : 'Needs a look' };
  if (!isLive(context.snapshot, receiver)) return { level: 'unknown', label: 'Unknown' };
  if (isUnchecked(context, receiver)) return NOT_CHECKED;
  return isFiring
    ? { level: 'healthy', label: 'Seen firing' }
    : { level: 'pending', label: 'Configured' };
}
