import { LRUCache } from 'lru-cache';
import { RE2JS, RE2JSSyntaxException } from 're2js';

/** `extract` returns the value to sort a tag by, or null if the tag is filtered out. */
export type Filter = { extract: (tag: string) => string | null };
type Failure = { error: string };
type Pattern = { program: RE2JS; groups: { name: string; index: number }[] };

export const LONGEST_PATTERN = 2048;
const LARGEST_PROGRAM = 20_000;
const CACHED_INSTRUCTIONS = 300_000;

// Finds named groups. Quoted text, escapes and character classes are matched only to skip them.
const GROUP_NAME = /\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\(\?P?<(\w+)>/gs;
const REFERENCE = /\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu;

function compile(source: string): Pattern | Failure {
  // Go allows duplicate group names and re2js does not, so each group gets a unique alias.
  const names: string[] = [];
  const renamed = source.replace(GROUP_NAME, (text: string, name: string | undefined) =>
    name === undefined ? text : `(?P<group${names.push(name) - 1}>`,
  );
  try {
    const program = RE2JS.compile(renamed);
    const indexes = program.namedGroups() as Record<string, number>;
    const groups = names.map((name, at) => ({ name, index: indexes[`group${at}`] ?? 0 }));
    return program.programSize() > LARGEST_PROGRAM
      ? { error: 'The tag filter pattern is too complex for Tagtrail to check.' }
      : { program, groups };
  } catch (error) {
    const why = error instanceof RE2JSSyntaxException ? `: ${error.getDescription()}` : '';
    return { error: `The pattern is not a valid regular expression${why}.` };
  }
}

const patterns = new LRUCache<string, Pattern | Failure>({
  maxSize: CACHED_INSTRUCTIONS,
  sizeCalculation: (result, source) =>
    ('program' in result ? result.program.programSize() : 1) + source.length,
  memoMethod: compile,
});

function extractFrom(tag: string, { program, groups }: Pattern, template: string): string | null {
  if (!template) return program.test(tag) ? tag : null;
  // A `Matcher` would run the pattern twice: once to find the match, and once to find its groups.
  const match = program.re2().findSubmatch(tag) as (string | null)[] | null;
  if (!match) return null;

  const captured = (reference: string): string | null | undefined => {
    if (/^(0|[1-9]\d{0,8})$/.test(reference)) return match[Number(reference)];
    const group = groups.find(({ name, index }) => name === reference && match[index] !== null);
    return group && match[group.index];
  };
  return template.replace(REFERENCE, (_, bare: string | undefined, braced: string | undefined) => {
    const reference = bare ?? braced;
    return reference === undefined ? '$' : (captured(reference) ?? '');
  });
}

/** Returns the compiled form of a pattern, or null if the pattern is invalid. */
export function compiledProgramOf(source: string): RE2JS | null {
  const pattern = patterns.memo(source);
  return 'program' in pattern ? pattern.program : null;
}

/** Compiles a policy's `filterTags`, following Go's regexp syntax and `$name` expansion. */
export function compileFilter(spec: { pattern: string; extract: string } | null): Filter | Failure {
  if (!spec) return { extract: (tag) => tag };
  if (Math.max(spec.pattern.length, spec.extract.length) > LONGEST_PATTERN)
    return {
      error: `The tag filter is too long for Tagtrail to check. The limit is ${LONGEST_PATTERN} characters.`,
    };
  const pattern = patterns.memo(spec.pattern);
  if ('error' in pattern) return pattern;
  return { extract: (tag) => extractFrom(tag, pattern, spec.extract) };
}

/** An invalid pattern matches nothing. */
export function matchesPattern(pattern: string, tag: string): boolean {
  const filter = compileFilter({ pattern, extract: '' });
  return 'extract' in filter && filter.extract(tag) !== null;
}

/**
 * Finds the first `$name` in `extract` that is not a capture group of the pattern. Go expands it to an empty
 * string.
 */
export function unknownGroupIn(spec: { pattern: string; extract: string }): string | null {
  const pattern = patterns.memo(spec.pattern);
  if ('error' in pattern) return null;
  const isGroup = (name: string): boolean =>
    /^\d+$/.test(name)
      ? Number(name) <= pattern.program.groupCount()
      : pattern.groups.some((group) => group.name === name);
  return (
    [...spec.extract.matchAll(REFERENCE)]
      .map(([, bare, braced]) => bare ?? braced)
      .find((name) => name && !isGroup(name)) ?? null
  );
}

/** Returns the first of the patterns that matches a tag, or null if none does. */
export function findMatchingPattern(patterns: readonly string[], tag: string): string | null {
  return patterns.find((pattern) => matchesPattern(pattern, tag)) ?? null;
}

/** Returns what an extract gives if every group captures the same text. */
export function fillExtract(extract: string, captured: string): string {
  return extract.replace(REFERENCE, captured);
}
