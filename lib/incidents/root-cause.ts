// Which findings open an incident, and which of them are one incident.
import { controllerOf } from '@/lib/flux/controllers';
import { gitHostOf, registryOf } from '@/lib/flux/hosts';
import { FLUX_KINDS } from '@/lib/flux/kinds';
import { gitSourceOf } from '@/lib/flux/links';
import { idOf } from '@/lib/flux/model';
import { find, type Snapshot } from '@/lib/flux/snapshot';
import type { Finding } from '@/lib/rules/finding';
import { objectOf } from '@/lib/rules/impact';
import { expectedDeployment } from '@/lib/rules/outages';

type Grouping = (snapshot: Snapshot, finding: Finding) => string;

const alone: Grouping = (_, { code, object }) => `${code} ${idOf(object)}`;
const stopped: Grouping = (_, { object }) => `stopped ${idOf(object)}`;
// Apart from a stop, or a leak that has been open for days would swallow tonight's hang.
const ailing: Grouping = (_, { object }) => `ailing ${idOf(object)}`;

const stalled: Grouping = (snapshot, finding) => {
  const object = objectOf(snapshot, finding);
  if (!object) return alone(snapshot, finding);
  return `stopped ${idOf(controllerOf(snapshot, object) ?? expectedDeployment(snapshot, FLUX_KINDS[object.kind].controller))}`;
};

const restarting: Grouping = (snapshot, finding) => {
  const { namespace, name } = finding.object;
  const isDead =
    find(snapshot, 'Deployment', { namespace: namespace ?? '', name })?.availableReplicas === 0;
  return (isDead ? stopped : ailing)(snapshot, finding);
};

const byRegistry: Grouping = (snapshot, finding) => {
  const object = objectOf(snapshot, finding);
  return object?.kind === 'ImageRepository'
    ? `registry ${registryOf(object.image)} ${finding.cause}`
    : alone(snapshot, finding);
};

const byGitHost: Grouping = (snapshot, finding) => {
  const object = objectOf(snapshot, finding);
  const source = object?.kind === 'ImageUpdateAutomation' ? gitSourceOf(snapshot, object) : null;
  return source && finding.cause?.startsWith('git-')
    ? `git ${gitHostOf(source.url)} ${finding.cause}`
    : alone(snapshot, finding);
};

const byNamespace: Grouping = (_, { code, cause, object }) =>
  `${code} ${object.namespace} ${cause}`;

/** The run-time faults. */
const GROUPINGS: Record<string, Grouping> = {
  'controller-down': stopped,
  'worker-stuck': stopped,
  'automation-stalled': stalled,
  'scan-stalled': stalled,
  'automation-failing': byGitHost,
  'scan-failing': byRegistry,
  'policy-failing': (snapshot, finding) =>
    finding.cause === 'no-tags' ? 'no-tags' : alone(snapshot, finding),
  'controller-restarting': restarting,
  'queue-saturated': ailing,
  'goroutine-leak': ailing,
  'descriptor-leak': ailing,
  'memory-growth': ailing,
  'cpu-throttled': ailing,
  'helm-release-stuck': byNamespace,
};

export const FAULT_CODES = Object.keys(GROUPINGS);

/** Null for a finding that is no run-time fault, and is not explained by one. */
export function rootCauseOf(
  snapshot: Snapshot,
  finding: Finding,
  explainedBy: Finding | undefined,
): string | null {
  const root = explainedBy ?? finding;
  return root.severity === 'info' ? null : (GROUPINGS[root.code]?.(snapshot, root) ?? null);
}
