import { zip } from 'es-toolkit';
import { LONGEST_WHOLE_TAG } from '@/lib/text/tags';
import type { Order } from '@/lib/model/objects';
import { compareBytes } from './byte-order';
import { compileFilter } from './filter';
import { compareRanks, rankTag, type Rank } from './order';
import { isInRange, isExcludedOnlyAsPrerelease, parseRange, type Range } from './range';

export type TagPolicy = {
  order: Order;
  filter: { pattern: string; extract: string } | null;
};

export type TagVerdict = {
  tag: string;
  /** The value that is compared, after `extract`; null when the tag is filtered out. */
  value: string | null;
  outcome:
    | 'selected'
    | 'outranked'
    | 'filtered-out'
    | 'not-a-version'
    | 'out-of-range'
    | 'prerelease-excluded'
    | 'not-a-number'
    | 'excluded';
  /** An explanation of the outcome, shown to the user. */
  reason: string;
};

export type TagSelection = {
  selected: string | null;
  /** Why the controller would fail the policy as a whole. */
  error: string | null;
  /** The candidates, best first, and then the rejected tags. */
  verdicts: TagVerdict[];
};

type TagValue = Pick<TagVerdict, 'tag' | 'value'>;
type Candidate = { tag: string; value: string; rank: Rank };

/** Whether a tag passed the policy's filter and range, whatever its rank. */
export function isAccepted({ outcome }: TagVerdict): boolean {
  return outcome === 'selected' || outcome === 'outranked';
}

function subjectOf(tag: string, value: string | null): string {
  if (value === tag) return tag;
  return value
    ? `The value ${value} extracted from ${tag}`
    : `The empty value extracted from ${tag}`;
}

function screenTag(
  { order, filter }: TagPolicy,
  range: Range | null,
  tag: string,
  value: string | null,
): Candidate | TagVerdict {
  if (value === null)
    return {
      tag,
      value,
      outcome: 'filtered-out',
      reason: `${tag} does not match the policy's tag filter, ${filter?.pattern}.`,
    };
  const reject = (outcome: TagVerdict['outcome'], predicate: string): TagVerdict => ({
    tag,
    value,
    outcome,
    reason: `${subjectOf(tag, value)} ${predicate}.`,
  });

  const rank = rankTag(order, value);
  if (rank === null)
    return range
      ? reject('not-a-version', 'is not a semantic version such as 1.2.3')
      : reject('not-a-number', 'is not a number, so the policy fails and selects no tag');
  if (!range || typeof rank !== 'object' || isInRange(range, rank)) return { tag, value, rank };
  const rangeText = order.by === 'semver' ? order.range : '';
  return isExcludedOnlyAsPrerelease(range, rank)
    ? reject(
        'prerelease-excluded',
        `counts as a prerelease, and the policy's range, ${rangeText}, excludes prereleases`,
      )
    : reject('out-of-range', `is outside the policy's range, ${rangeText}`);
}

/**
 * Picks the tag that the controller would select. The controller goes through tags in reverse alphabetical
 * order, which determines how ties are broken.
 */
function pickWinner(order: Order, candidates: Candidate[]): Candidate {
  const descending = candidates.toSorted((a, b) => compareBytes(b.tag, a.tag));
  const lastOfEachValue = new Map(descending.map((candidate) => [candidate.value, candidate]));
  return [...lastOfEachValue.values()].reduce((best, next) => {
    const lead = compareRanks(order, next.rank, best.rank);
    return lead > 0 || (lead === 0 && order.by === 'numerical') ? next : best;
  });
}

function bestFirst(order: Order, candidates: Candidate[]): Candidate[] {
  return candidates.toSorted(
    (a, b) =>
      Number(Number.isNaN(a.rank)) - Number(Number.isNaN(b.rank)) ||
      compareRanks(order, b.rank, a.rank) ||
      compareBytes(a.tag, b.tag),
  );
}

function whyBest(order: Order): string {
  if (order.by === 'semver') return "This tag is the highest version in the policy's range.";
  const isAscending = order.direction === 'asc';
  return order.by === 'numerical'
    ? `This tag has the ${isAscending ? 'highest' : 'lowest'} number.`
    : `This tag comes ${isAscending ? 'last' : 'first'} in alphabetical order.`;
}

/** Returns a clause to follow the preferred tag, which says why it wins with the values that the policy compares. */
export function describeLead(order: Order, winner: TagValue, other: TagValue): string {
  const isAscending = order.by === 'semver' || order.direction === 'asc';
  const relation = {
    semver: 'is a higher version than',
    numerical: isAscending ? 'is a higher number than' : 'is a lower number than',
    alphabetical: isAscending ? 'comes alphabetically after' : 'comes alphabetically before',
  }[order.by];
  // Pages shorten long tags, which can hide the part that decides.
  const differing =
    order.by === 'alphabetical' && winner.tag.length > LONGEST_WHOLE_TAG
      ? zip(winner.tag.split(/[-_.]/), other.tag.split(/[-_.]/)).find(([a, b]) => a !== b)
      : undefined;
  const where = differing?.every(Boolean)
    ? `, because ${differing[0]} ${relation} ${differing[1]}`
    : '';
  return winner.value === winner.tag
    ? `which ${relation} ${other.tag}${where}`
    : `whose extracted value, ${winner.value}, ${relation} ${other.value}`;
}

function explainRanking(
  { order, filter }: TagPolicy,
  winner: Candidate,
  others: Candidate[],
): TagVerdict[] {
  const ties = ({ value, rank }: Candidate): boolean =>
    value !== winner.value && compareRanks(order, rank, winner.rank) === 0;
  // With a filter, the controller iterates over a Go map, whose order is random.
  const tiesWith = ({ tag }: Candidate): string =>
    filter
      ? `This tag ranks the same as ${tag}, so Flux may pick either tag each time it runs.`
      : `This tag ranks the same as ${tag}, so Flux breaks the tie by comparing the two tags as text.`;
  const whyBeaten = (other: Candidate): string => {
    if (other.value === winner.value)
      return `This tag has the same extracted value as ${winner.tag}. Flux picks ${winner.tag} because it comes first in alphabetical order.`;
    if (ties(other)) return tiesWith(winner);
    return Number.isNaN(other.rank) || compareRanks(order, other.rank, winner.rank) > 0
      ? 'One of the tags has the value NaN (not a number), which makes Flux sort the tags incorrectly.'
      : `The policy prefers ${winner.tag}, ${describeLead(order, winner, other)}.`;
  };

  const tied = others.find(ties);
  const reason = tied ? tiesWith(tied) : whyBest(order);
  return [verdictOn(winner, 'selected', reason)].concat(
    others.map((other) => verdictOn(other, 'outranked', whyBeaten(other))),
  );
}

function verdictOn(
  { tag, value }: Candidate,
  outcome: TagVerdict['outcome'],
  reason: string,
): TagVerdict {
  return { tag, value, outcome, reason };
}

function whyNothing({ order, filter }: TagPolicy, rejected: TagVerdict[]): string {
  if (rejected.length === 0) return 'There are no tags.';
  const outcomes = new Set(rejected.map(({ outcome }) => outcome));
  outcomes.delete('filtered-out');
  if (outcomes.size === 0 || order.by !== 'semver')
    return `No tag matches the tag filter pattern, ${filter?.pattern}.`;
  return outcomes.size === 1 && outcomes.has('not-a-version')
    ? 'No tag is a version such as 1.2.3, which a semver range needs.'
    : `No tag is a version in the policy's range, ${order.range}.`;
}

function failure(error: string, verdicts: TagVerdict[] = []): TagSelection {
  return { selected: null, error, verdicts };
}

/** Which tag image-reflector-controller selects, and why. An invalid policy has no verdicts. */
export function selectTag(policy: TagPolicy, tags: readonly string[]): TagSelection {
  const { order } = policy;
  const range = order.by === 'semver' ? parseRange(order.range) : null;
  if (order.by === 'semver' && !range) return failure('The range is not a valid semver range.');
  const filter = compileFilter(policy.filter);
  if ('error' in filter) return failure(filter.error);

  const screened = [...new Set(tags)].map((tag) =>
    screenTag(policy, range, tag, filter.extract(tag)),
  );
  const rejected = screened.filter((entry) => 'outcome' in entry);
  const candidates = bestFirst(
    order,
    screened.filter((entry) => 'rank' in entry),
  );

  const nonNumeric = rejected.find(({ outcome }) => outcome === 'not-a-number');
  if (nonNumeric) {
    const reason = `The policy cannot select any tag, because the value of tag ${nonNumeric.tag} is not a number.`;
    const blocked = candidates.map((candidate) => verdictOn(candidate, 'outranked', reason));
    return failure(
      `The policy sorts tags numerically, but the value of tag ${nonNumeric.tag} is not a number.`,
      [...blocked, ...rejected],
    );
  }
  if (candidates.length === 0) return failure(whyNothing(policy, rejected), rejected);

  const winner = pickWinner(order, candidates);
  const others = candidates.filter((candidate) => candidate !== winner);
  return {
    selected: winner.tag,
    error: null,
    verdicts: [...explainRanking(policy, winner, others), ...rejected],
  };
}

/** Whether `tag` sorts strictly above `other`, ignoring the range. Null if either is invalid. */
export function ranksAbove(policy: TagPolicy, tag: string, other: string): boolean | null {
  const filter = compileFilter(policy.filter);
  if ('error' in filter) return null;
  const [first, second] = [tag, other].map((name) => {
    const value = filter.extract(name);
    const rank = value === null ? null : rankTag(policy.order, value);
    return Number.isNaN(rank) ? null : rank;
  });
  return first == null || second == null ? null : compareRanks(policy.order, first, second) > 0;
}
