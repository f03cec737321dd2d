import { tokenizeYaml, type Token } from './tokens';

const MOST_REPAIRS = 20;
const MOST_CHARACTERS_REREAD = 2_000_000;
const QUOTED = String.raw`"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*'`;
const WHOLE_STRING = new RegExp(`^(?:${QUOTED})$`);
const FLOW_PART = new RegExp(String.raw`(?<![^\s[{,:])(?:${QUOTED})|\s#.*|[[\]{}]`, 'g');

function isCutShort({ type, source }: Token): boolean {
  const isQuoted = type === 'single-quoted-scalar' || type === 'double-quoted-scalar';
  return type === 'flow-error-end' || (isQuoted && !WHOLE_STRING.test(source));
}

/** The length of the quoted string or bracketed collection at the start of `text`. */
function closedLength(text: string): number | null {
  let depth = 0;
  for (const { 0: part, index } of text.matchAll(FLOW_PART)) {
    if (depth === 0 && index > 0) return null;
    if (part === '[' || part === '{') depth++;
    if (part === ']' || part === '}') depth--;
    if (depth === 0) return index + part.length;
  }
  return null;
}

function indentFrom(text: string, start: number): string | null {
  const length = closedLength(text.slice(start));
  if (length === null) return null;

  const indent = ' '.repeat(start - text.lastIndexOf('\n', start));
  const lines = text.slice(start, start + length).split('\n');
  if (lines.length * indent.length > MOST_CHARACTERS_REREAD) return null;
  return text.slice(0, start) + lines.join(`\n${indent}`) + text.slice(start + length);
}

/**
 * Go's parser lets quoted strings and brackets continue at any indentation, and the `yaml` package
 * does not, so this indents those lines. Line numbers stay the same. `isComplete` is false when a
 * limit stopped the repairs.
 */
export function reindent(original: string): { text: string; tokens: Token[]; isComplete: boolean } {
  let text = original;
  let repairedAt = -1;
  for (let repairs = 0; ; repairs++) {
    const tokens = tokenizeYaml(text);
    const broken = tokens.find(isCutShort);
    const start = broken?.flowStart ?? broken?.offset ?? -1;
    // Do not repair the same position twice. If an error remains there, indentation was not the cause.
    const repaired = start > repairedAt ? indentFrom(text, start) : null;
    if (repaired === null) return { text, tokens, isComplete: true };
    if (repairs === MOST_REPAIRS || repairs * repaired.length > MOST_CHARACTERS_REREAD)
      return { text, tokens, isComplete: false };
    [text, repairedAt] = [repaired, start];
  }
}
