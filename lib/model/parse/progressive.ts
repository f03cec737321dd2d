import type { Canary, Rollout } from '@/lib/model/workloads';
import { parseCondition, identity, type Manifest } from './common';
import { fields, integer, list, redacted, text, time } from './fields';

// Reads rollout progress from Argo Rollouts, Knative Services and Flagger Canaries.

type Progress = Omit<Rollout, 'at'>;

export function argoProgress({ metadata, spec, status }: Manifest): Progress {
  const message = redacted(status.message);
  if (spec.replicas === 0) return { state: 'idle', detail: 'has no pods now' };
  // Argo writes its generations as strings.
  if (Number(status.observedGeneration) < (integer(metadata.generation) ?? 0))
    return { state: 'rolling', detail: 'Argo Rollouts has not seen the change yet' };
  if (status.abort || status.phase === 'Degraded')
    return {
      state: 'stuck',
      detail: `${message || 'it was aborted'}${status.abort ? '; the stable version still serves' : ''}`,
    };
  if (spec.paused || status.phase === 'Paused') {
    const reason = text(fields(list(status.pauseConditions)[0]).reason);
    return { state: 'held', detail: `it is paused${reason ? ` (${reason})` : ''}` };
  }
  const isDone = status.phase === 'Healthy' && status.stableRS === status.currentPodHash;
  return isDone
    ? { state: 'done', detail: '' }
    : { state: 'rolling', detail: message || 'it is progressing' };
}

export function knativeProgress({ status }: Manifest): Progress {
  const failure = ['ConfigurationsReady', 'RoutesReady', 'Ready']
    .map((type) => parseCondition(status, type))
    .find((each) => each?.status === 'False');
  if (failure) return { state: 'stuck', detail: failure.message || failure.reason };
  const revision = text(status.latestCreatedRevisionName);
  if (
    revision !== status.latestReadyRevisionName ||
    parseCondition(status, 'Ready')?.status !== 'True'
  )
    return { state: 'rolling', detail: `revision ${revision} is not ready yet` };
  const hasTraffic = list(status.traffic)
    .map(fields)
    .some(({ revisionName, percent }) => revisionName === revision && Number(percent) > 0);
  return hasTraffic
    ? { state: 'done', detail: '' }
    : { state: 'held', detail: 'its traffic is pinned to another revision' };
}

export function parseCanary(manifest: Manifest): Canary {
  const { spec, status } = manifest;
  return {
    kind: 'Canary',
    ...identity(manifest),
    phase: text(status.phase),
    promoted: parseCondition(status, 'Promoted'),
    suspended: spec.suspend === true,
    steppedAt: time(status.lastTransitionTime),
  };
}
