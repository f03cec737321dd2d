import { dataOf } from '@/lib/model/mentions';
import { say } from '@/lib/text/spans';
import { STAGES, step, type Step } from './stage';
import { specHasImage, type TraceInput } from './trace-input';

/**
 * Builds the last four stages of an old tag that is no longer selected or running, from its recorded rollout.
 */
export function replacedSteps({
  policy,
  rollout,
  isSelected,
  consumers,
  wanted,
}: TraceInput): Step[] | null {
  if (!rollout || isSelected || consumers.some((consumer) => specHasImage(consumer, wanted)))
    return null;
  const successor = dataOf(policy, policy.selected?.tag ?? 'Another tag');
  const reached = STAGES.findLastIndex((stage) => rollout.times[stage] !== undefined);
  return STAGES.slice(2).map((stage) => {
    if (STAGES.indexOf(stage) > reached) {
      return rollout.isOver
        ? step(
            'unknown',
            null,
            say`Tagtrail could not observe this step when the tag was deployed.`,
          )
        : step('blocked', null, say`${successor} overtook it.`);
    }
    const commit = stage === 'committed' ? (rollout.commit ?? undefined) : undefined;
    return step('done', rollout.times[stage], say`${successor} has since taken its place.`, {
      commit,
    });
  });
}
