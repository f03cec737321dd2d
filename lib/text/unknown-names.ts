import { closest, distance } from 'fastest-levenshtein';
import { listOf } from './words';

const MAX_LISTED = 20;
/**
 * The maximum length of a Kubernetes name. Longer input gets no suggestion, because comparing long strings is
 * slow.
 */
const MAX_NAME_LENGTH = 253;

/** The sentence `Did you mean "prod"?`, or null if no known name is similar. */
export function suggestName(name: string, known: readonly string[]): string | null {
  if (known.length === 0 || name.length > MAX_NAME_LENGTH) return null;
  const typed = name.toLowerCase();
  const nearest = known.find((each) => each.toLowerCase() === typed) ?? closest(typed, known);
  const isSimilar = distance(typed, nearest.toLowerCase()) <= Math.max(2, name.length / 3);
  const suggestion = isSimilar
    ? nearest
    : known.find((each) => each.startsWith(typed) || typed.startsWith(each));
  return suggestion ? `Did you mean "${suggestion}"?` : null;
}

/** Says which of the given names are not known, and lists those that are. Null if all of them are known. */
export function describeUnknownNames(
  noun: string,
  given: readonly string[],
  known: Iterable<string>,
  plural = `${noun}s`,
): string | null {
  const names = new Set(known);
  const unknown = [...new Set(given)].filter((name) => !names.has(name));
  if (unknown.length === 0) return null;
  const sorted = [...names].sort();
  return [
    ...unknown
      .slice(0, MAX_LISTED)
      .flatMap((name) => [
        `There is no ${noun} "${name.slice(0, MAX_NAME_LENGTH)}".`,
        suggestName(name, sorted) ?? [],
      ])
      .flat(),
    sorted.length > 0
      ? `Known ${plural}: ${listOf(sorted, MAX_LISTED)}.`
      : `No ${plural} are known.`,
  ].join(' ');
}
