import type { Context } from '@/lib/analysis/context';
import { providerDueAt } from '@/lib/analysis/stalls/provider-schedule';
import type { StallCause } from '@/lib/analysis/stalls/queues';
import { kubectl } from '@/lib/model/commands';
import { indexBy } from '@/lib/model/index-by';
import { DEFAULT_FLUX_NAMESPACE } from '@/lib/model/kinds';
import { dataOf, describeMoment, nameOf } from '@/lib/model/mentions';
import type { InputProvider } from '@/lib/model/objects';
import { say } from '@/lib/text/spans';
import { formatAge, formatDuration } from '@/lib/text/time';
import { STALL_CAUSES, STALL_TRAITS, buildStallVerdict } from './common/stall-verdict';
import type { Rule, Verdict } from './rule';

function checkInputProvider(
  { snapshot }: Context,
  provider: InputProvider,
): Verdict<NonNullable<StallCause>> | null {
  const dueAt = providerDueAt(snapshot, provider);
  const scannedAt = provider.ready?.changedAt;
  if (dueAt === null || !scannedAt) return null;
  const operator = operatorDeployments(snapshot, 'flux-operator')[0];
  const isDown =
    operator !== undefined && (operator.rollout.isDown || operator.rollout.state === 'idle');
  const isHung = provider.ready?.status === 'Unknown';
  const where = operator ?? {
    kind: 'Deployment',
    namespace: DEFAULT_FLUX_NAMESPACE,
    name: 'flux-operator',
  };
  const words = isDown ? ['describe'] : ['rollout', 'restart'];
  return {
    cause: isDown ? 'controller-down' : isHung ? 'hung-run' : null,
    // If the operator is neither down nor mid-scan, the only evidence is an old timestamp. That is less
    // reliable in a dump, so the finding is only a warning there.
    severity: isDown || isHung || !snapshot.isDump ? 'critical' : 'warning',
    title: isDown
      ? 'Stalled behind a controller that is down'
      : isHung
        ? 'Stalled on a hung scan'
        : 'Stalled or far behind',
    summary: say`${nameOf(provider)} has not finished a scan for ${formatAge(snapshot.now - scannedAt)}. ${isDown ? 'Flux Operator is down.' : 'Flux Operator has hung, or is not running.'}`,
    since: dueAt,
    evidence: [
      { label: 'Last scan', value: describeMoment(scannedAt, snapshot.now) },
      { label: 'Expected every', value: formatDuration(provider.interval) },
    ],
    fix: {
      text: isDown
        ? say`Get Flux Operator running again. It will then catch up on the missed scans automatically.`
        : say`Reconcile the input provider. If it still does not scan, restart Flux Operator.`,
      command: dataOf(
        where,
        kubectl(snapshot, where.namespace, ...words, `deployment/${where.name}`),
      ),
    },
  };
}

const operatorDeployments = indexBy(['AppDeployment'], ({ name }) =>
  name.endsWith('flux-operator') ? ['flux-operator'] : [],
);

export const scanStalled: Rule<NonNullable<StallCause>> = {
  code: 'scan-stalled',
  causes: STALL_CAUSES,
  needs: ['ImageRepository', 'Deployment', 'Lease'],
  evaluatesManifests: false,
  ...STALL_TRAITS,
  checks: {
    ImageRepository: (context, repository) => buildStallVerdict(context, repository, 'scan'),
    ResourceSetInputProvider: checkInputProvider,
  },
};
