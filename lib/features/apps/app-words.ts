import type { StageName } from '@/lib/analysis/trace/stage';
import type { AppState } from './app-states';
import type { AppItem } from './schema';

/** Each phrase completes the sentence "The tag has …" or "The tag has not …". */
const STAGE_PHRASES: Record<StageName, string> = {
  scanned: 'been found by a registry scan',
  selected: 'been selected by the policy',
  committed: 'been committed to Git',
  fetched: 'been fetched by the cluster',
  applied: 'been applied to the cluster',
  running: 'started running',
};

/** Returns one sentence that says how far a tag has progressed towards running. */
export function describeTagProgress({
  tag,
  stages,
  stoppedAt,
  outcome,
  state,
}: Pick<AppItem, 'tag' | 'stages' | 'stoppedAt' | 'outcome'> & { state?: AppState }): string {
  if (tag === null) return 'No tag has been selected.';
  const last = stages.findLast(({ state }) => state === 'done');
  const missingStep = `has not ${STAGE_PHRASES[stoppedAt ?? 'running']}`;
  const isWaiting = (outcome === 'stuck' || outcome === 'on-its-way') && stoppedAt !== 'selected';
  if (isWaiting && state === 'frozen') return `${tag} is waiting for the freeze to end.`;
  if (isWaiting && state === 'held')
    return stoppedAt === 'fetched' && outcome === 'on-its-way'
      ? `${tag} is waiting for someone to merge it.`
      : `${tag} is on hold, because updates are suspended or pinned.`;
  if (isWaiting && state === 'retrying')
    return `${tag} ${missingStep} yet. A step has failed, and Flux is retrying.`;
  switch (outcome) {
    case 'running':
      return `${tag} is running.`;
    case 'replaced':
      return last?.name === 'running'
        ? `${tag} ran, and has been replaced.`
        : `${tag} was replaced by a newer tag before it ran.`;
    case 'rolled-back':
      return `${tag} was rolled back.`;
    case 'reverted':
      return `${tag} was reverted by hand, and Flux will commit it to Git again.`;
    case 'stuck':
      return `${tag} is stuck: it ${missingStep}.`;
    case 'on-its-way':
      return `${tag} is on its way: it ${missingStep} yet.`;
    case 'unknown':
      return last
        ? `${tag} has ${STAGE_PHRASES[last.name]}, but Tagtrail cannot see what happened after that.`
        : `${tag} has not been seen in a scan.`;
  }
}
