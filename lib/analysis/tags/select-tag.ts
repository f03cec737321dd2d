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
    | 'not-a-number';
  /** One short sentence, shown to the user. */
  reason: string;
};

export type TagSelection = {
  selected: string | null;
  /** Why the controller would fail the policy as a whole. */
  error: string | null;
  /** The candidates, best first, and then the rejected tags. */
  verdicts: TagVerdict[];
};

type Candidate = { tag: string; value: string; rank: Rank };

function subjectOf(tag: string, value: string | null): string {
  if (value === tag) return 'It';
  return value ? `Its value ${value}` : 'Its empty value';
}

function screenTag(
  order: Order,
  range: Range | null,
  tag: string,
  value: string | null,
): Candidate | TagVerdict {
  if (value === null)
    return { tag, value, outcome: 'filtered-out', reason: 'It does not match the pattern.' };
  const reject = (outcome: TagVerdict['outcome'], predicate: string): TagVerdict => ({
    tag,
    value,
    outcome,
    reason: `${subjectOf(tag, value)} ${predicate}.`,
  });

  const rank = rankTag(order, value);
  if (rank === null)
    return range
      ? reject('not-a-version', 'is not a version like 1.2.3')
      : reject('not-a-number', 'is not a number, which fails the whole policy');
  if (!range || typeof rank !== 'object' || isInRange(range, rank)) return { tag, value, rank };
  return isExcludedOnlyAsPrerelease(range, rank)
    ? reject('prerelease-excluded', 'counts as a prerelease, and the range admits none')
    : reject('out-of-range', 'is outside the range');
}

/** The controller visits tags in descending text order, which decides ties. */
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
  if (order.by === 'semver') return 'It is the highest version in the range.';
  const isAscending = order.direction === 'asc';
  return order.by === 'numerical'
    ? `It has the ${isAscending ? 'highest' : 'lowest'} number.`
    : `It comes ${isAscending ? 'last' : 'first'} in text order.`;
}

function evaluator(
  { order, filter }: TagPolicy,
  winner: Candidate,
  others: Candidate[],
): TagVerdict[] {
  const ties = ({ value, rank }: Candidate): boolean =>
    value !== winner.value && compareRanks(order, rank, winner.rank) === 0;
  // With a filter, the controller iterates over a Go map, whose order is random.
  const tiesWith = ({ tag }: Candidate): string =>
    filter
      ? `It ties with ${tag}, and the controller may pick either on any run.`
      : `It ties with ${tag}, and their spelling decides.`;
  const whyBeaten = (other: Candidate): string => {
    if (other.value === winner.value)
      return `It has the same value as ${winner.tag}, which comes first in text order.`;
    if (ties(other)) return tiesWith(winner);
    return Number.isNaN(other.rank) || compareRanks(order, other.rank, winner.rank) > 0
      ? 'A tag that reads as NaN upsets the order.'
      : `${winner.tag} ranks higher.`;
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

function whyNothing(rejected: TagVerdict[]): string {
  if (rejected.length === 0) return 'There are no tags.';
  return rejected.every(({ outcome }) => outcome === 'filtered-out')
    ? 'No tag matches the pattern.'
    : 'No tag is a version in the range.';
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
    screenTag(order, range, tag, filter.extract(tag)),
  );
  const rejected = screened.filter((entry) => 'outcome' in entry);
  const candidates = bestFirst(
    order,
    screened.filter((entry) => 'rank' in entry),
  );

  const nonNumeric = rejected.find(({ outcome }) => outcome === 'not-a-number');
  if (nonNumeric) {
    const reason = `Nothing is selected while ${nonNumeric.tag} gives no number.`;
    const blocked = candidates.map((candidate) => verdictOn(candidate, 'outranked', reason));
    return failure(`The tag ${nonNumeric.tag} gives no number.`, [...blocked, ...rejected]);
  }
  if (candidates.length === 0) return failure(whyNothing(rejected), rejected);

  const winner = pickWinner(order, candidates);
  const others = candidates.filter((candidate) => candidate !== winner);
  return {
    selected: winner.tag,
    error: null,
    verdicts: [...evaluator(policy, winner, others), ...rejected],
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
