import type { WebhookTarget } from '@/lib/analysis/receivers/senders';
import { findUpstreamAutomations } from '@/lib/model/chain';
import type { GitRepository } from '@/lib/model/objects';
import { all, type Snapshot } from '@/lib/model/snapshot';
import { isPaused } from '@/lib/model/status';
import { resolveSourceChain } from '@/lib/model/source-chain';
import { cached, isEquivalent } from '@/lib/model/tracking/cached';

/**
 * Finds the GitRepositories that an automation pushes to and a Kustomization applies. Automations contact Git
 * directly, so the polling interval of any other GitRepository does not delay image updates.
 */
export const findDeployedGitSources = cached((snapshot: Snapshot): GitRepository[] => {
  const applied = new Set(
    all(snapshot, 'Kustomization').map((each) => resolveSourceChain(snapshot, each).source),
  );
  const isUnknown = snapshot.objects.Kustomization.size === 0;
  return all(snapshot, 'GitRepository').filter(
    (source) =>
      (isUnknown || applied.has(source)) && findUpstreamAutomations(snapshot, source).length > 0,
  );
});

const deployedGitSourceSet = cached(
  (snapshot: Snapshot) => new Set(findDeployedGitSources(snapshot)),
  isEquivalent,
);

/** Whether image updates depend on this source detecting pushes to its registry or Git repository. */
export function isPolling(snapshot: Snapshot, source: WebhookTarget): boolean {
  return (
    !isPaused(source) &&
    (source.kind === 'ImageRepository' || deployedGitSourceSet(snapshot).has(source))
  );
}

export function pollingSources(snapshot: Snapshot): WebhookTarget[] {
  return [...all(snapshot, 'ImageRepository'), ...findDeployedGitSources(snapshot)].filter(
    (source) => !isPaused(source),
  );
}
