import type { AppState } from './app-states';
import type { AppItem } from './schema';

/** Where a traced tag stands, in a sentence. */
export function describeTagProgress({
  tag,
  stages,
  stoppedAt,
  outcome,
  state,
}: Pick<AppItem, 'tag' | 'stages' | 'stoppedAt' | 'outcome'> & { state?: AppState }): string {
  if (tag === null) return 'No tag has been selected.';
  const last = stages.findLast(({ state }) => state === 'done');
  const isWaiting = (outcome === 'stuck' || outcome === 'on-its-way') && stoppedAt !== 'selected';
  if (isWaiting && state === 'frozen') return `${tag} is waiting for the freeze to end.`;
  if (isWaiting && state === 'held')
    return stoppedAt === 'fetched' && outcome === 'on-its-way'
      ? `${tag} is waiting for someone to merge it.`
      : `${tag} is being held back.`;
  if (isWaiting && state === 'retrying')
    return `${tag} is not ${stoppedAt} yet. A step has failed, and Flux is retrying.`;
  switch (outcome) {
    case 'running':
      return `${tag} is running.`;
    case 'replaced':
      return last?.name === 'running'
        ? `${tag} ran, and has been replaced.`
        : `${tag} was overtaken by a newer tag.`;
    case 'rolled-back':
      return `${tag} was rolled back.`;
    case 'reverted':
      return `${tag} was reverted by hand, and Flux will write it again.`;
    case 'stuck':
      return `${tag} is stuck: it is not ${stoppedAt}.`;
    case 'on-its-way':
      return `${tag} is on its way: it is not ${stoppedAt} yet.`;
    case 'unknown':
      return last
        ? `${tag} is ${last.name}, and cannot be followed further.`
        : `${tag} has not been seen in a scan.`;
  }
}
