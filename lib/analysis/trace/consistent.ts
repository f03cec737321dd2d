import { say, type Text } from '@/lib/text/spans';
import { isMissing, TIMESTAMP_TOLERANCE, type Stage } from './stage';

// Makes the stages agree. Each is worked out from its own evidence, and some evidence outweighs other.

/** A time after that of a later stage must come from a newer commit or rollout, so it is dropped. */
function withoutLateTime(stage: Stage, later: Stage[]): Stage {
  if (
    !later.some(
      ({ state, at }) =>
        state === 'done' && at !== null && (stage.at ?? 0) > at + TIMESTAMP_TOLERANCE,
    )
  )
    return stage;
  return stage.name === 'committed'
    ? {
        ...stage,
        at: null,
        commit: undefined,
        detail: say`It was in Git before the automation's last push.`,
      }
    : { ...stage, at: null };
}

/**
 * What a later stage has, an earlier one had, unless somebody took it back there. Nothing gets past the stage that
 * lacks it. So the stages always read as done up to a point, and then not.
 */
export function makeStagesConsistent(stages: Stage[], tag: string): Stage[] {
  const undoneAt = stages.findIndex(({ isUndone }) => isUndone);
  // Only a workload proves more than a stage that is blocked: the others' `done` may be inferred.
  const proof = stages.findLastIndex(
    ({ state }, index) => state === 'done' && (undoneAt < 0 || index < undoneAt),
  );
  const isInWorkload =
    undoneAt < 0 &&
    stages.some(
      ({ name, state, tag: own }) => name === 'applied' && state === 'done' && own === tag,
    );
  let stop: Stage | undefined;
  return stages.map((stage, index): Stage => {
    const { name, objects, state } = stage;
    if (!stop && index < proof && state !== 'done' && (state !== 'blocked' || isInWorkload))
      return { name, objects, state: 'done', at: null, tag, detail: say`A later stage has it.` };
    if (stop && !(stop.state === 'waiting' && name === 'running' && state === 'unknown')) {
      const isStillHere = stop.isUndone && stage.tag === tag && state === 'done';
      const detail: Text = isStillHere
        ? say`It is still here, until the way back has been deployed.`
        : stop.isUndone
          ? say`It is no longer on its way here.`
          : say`Not reached; it has not been ${stop.name}.`;
      const isOwn = state !== 'done' || isStillHere;
      return {
        name,
        objects,
        state: stop.state,
        at: null,
        detail,
        ...(isOwn && { tag: stage.tag, tagFrom: stage.tagFrom, commit: stage.commit }),
      };
    }
    if (isMissing(stage)) stop ??= stage;
    return state === 'done'
      ? withoutLateTime(stage, undoneAt < 0 ? stages.slice(index + 1) : [])
      : stage;
  });
}
