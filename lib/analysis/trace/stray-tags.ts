// Decides whether a tag outranks a policy's real releases only because it is named differently from them.
import { compact } from 'es-toolkit';
import { type Context } from '@/lib/analysis/context';
import { listKnownVerdicts } from '@/lib/analysis/registry/survey';
import { isAccepted, selectTag } from '@/lib/analysis/tags/select-tag';
import {
  detectOutlierTag,
  findMuchShorterNumber,
  type OutlierTag,
} from '@/lib/analysis/tags/suspicious-selection';
import { detectOddTimestamp, type OddTimestamp } from '@/lib/analysis/tags/timestamps';
import type { App } from '@/lib/model/objects';
import { thisMinute } from '@/lib/model/snapshot';
import { untracked } from '@/lib/model/tracking/reads';
import { tagPolicyOf } from './choice';

export type StrayTag = OutlierTag & { oddNumber?: OddTimestamp };

/**
 * Compares `tag` with the known tags, and with the policy's current and previous tags. Without a registry's list,
 * those two may be the only releases that are known. `others` adds more, such as an awaited tag.
 */
export function findStrayTag(
  context: Context,
  policy: App,
  tag: string,
  others: string[] = [],
): StrayTag | null {
  const rules = tagPolicyOf(policy);
  if (!rules || (rules.order.by !== 'semver' && rules.order.direction === 'desc')) return null;
  const listed = listKnownVerdicts(context, policy);
  const more = compact([tag, ...others, policy.selected?.tag, policy.previous?.tag]);
  const isKnown = more.every((each) => listed.some((verdict) => verdict.tag === each));
  const verdicts = isKnown
    ? listed
    : selectTag(rules, [...more, ...listed.map((each) => each.tag)]).verdicts;
  const [own, ...lower] = verdicts
    .filter(isAccepted)
    .map((each) => ({ tag: each.tag, value: each.value ?? '' }));
  if (own?.tag !== tag) return null;
  const now = (): number => thisMinute(context.snapshot);
  // Time passing can only make a timestamp less odd, so only a policy that has an odd one follows the clock.
  const odd =
    detectOddTimestamp(rules.order, own.value, lower, () => untracked(now)) &&
    detectOddTimestamp(rules.order, own.value, lower, now);
  if (odd) return { series: odd.series, cap: null, oddNumber: odd };
  const series = findMuchShorterNumber(rules.order, own, lower, now);
  return series
    ? { series, cap: null, oddNumber: { value: own.value, usual: series.value } }
    : detectOutlierTag(rules.order, own, lower, now);
}
