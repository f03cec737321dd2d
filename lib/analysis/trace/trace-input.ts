// One tag of one policy, with what every stage needs to know of it.
import { memoryOf, type Context } from '@/lib/analysis/context';
import type { TagRollout } from '@/lib/analysis/memory';
import { controllerStartedAt } from '@/lib/model/controllers';
import type { App } from '@/lib/model/objects';
import { admitsTag } from './choice';
import type { Consumer } from './consumer';
import { consumersOf } from './consumers';
import { STAGE_GRACE, isSameImage, type WantedImage } from './stage';

export type TraceInput = {
  context: Context;
  policy: App;
  wanted: WantedImage;
  isSelected: boolean;
  /** When the policy selected the tag. Exact if `isDated`, and otherwise only an upper bound. */
  selectedAt: number | null;
  isDated: boolean;
  rollout: TagRollout | null;
  consumers: Consumer[];
};

export function traceInputFor(context: Context, policy: App, tag: string): TraceInput {
  const { selected, ready } = policy;
  const isSelected = selected?.tag === tag;
  // A tag that is about to be selected again starts afresh, whatever became of it last time.
  const isComingBack =
    !isSelected && selected !== null && admitsTag(policy, tag) && !admitsTag(policy, selected.tag);
  const rollout = isComingBack
    ? null
    : (memoryOf(context, policy)?.rollouts?.findLast((each) => each.tag === tag) ?? null);
  const statedAt = isSelected && ready?.status === 'True' ? ready.changedAt : null;
  const selectedAt = rollout?.times.selected ?? statedAt;
  // Ready's lastTransitionTime also moves on a spec change, and when a restarted reflector refills its database.
  const sinceStart = (selectedAt ?? 0) - (controllerStartedAt(context.snapshot, policy) ?? 0);
  const mayHaveMoved =
    policy.kind !== 'ImagePolicy' ||
    policy.generation > 1 ||
    (sinceStart >= 0 && sinceStart < STAGE_GRACE);
  return {
    context,
    policy,
    wanted: { tag, digest: isSelected ? selected.digest : null },
    isSelected,
    selectedAt,
    isDated: selectedAt !== null && (rollout?.witnessed === true || !mayHaveMoved),
    rollout,
    consumers: consumersOf(context, policy),
  };
}

/** Whether a workload's spec names the image. Null when it names a digest that cannot be compared. */
export function specHasImage(
  { images }: Pick<Consumer, 'images'>,
  wanted: WantedImage,
): boolean | null {
  const answers = images.map((image) => isSameImage(image, wanted));
  return answers.includes(false) ? false : answers.includes(null) ? null : true;
}

/** What a workload has in place of the wanted image. */
export function tagIn({ images }: Pick<Consumer, 'images'>, wanted: WantedImage): string {
  const other = images.find((image) => isSameImage(image, wanted) !== true);
  if (!other) return wanted.tag;
  return other.tag && other.tag !== wanted.tag
    ? other.tag
    : `${other.tag}@${other.digest?.slice(0, 14)}`;
}

export function findOutdatedWorkload({ consumers, wanted }: TraceInput): Consumer | null {
  return consumers.find((consumer) => specHasImage(consumer, wanted) === false) ?? null;
}
