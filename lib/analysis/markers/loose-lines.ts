import { MARKER_LIKE } from './comment';
import { LONGEST_TEXT } from './limits';

export type ParsedLine = { line: number; text: string };

const LONGEST_LINE = 2048;
const BLOCK_HEADER =
  /^( *(?:- +){0,9})(?:([^\s#][^#]*?): +)?(?:[&!]\S* +){0,2}[|>][+\d-]{0,2}(?:\s+#.*|\s*)$/;
const TEMPLATE_COMMENT = /\{\{-? ?\/\*[^]*?(?:\*\/|$)/g;
const CLOSED_STRING = /"(?:[^"\\]|\\.)*"|'[^']*'/g;

function indentOfBlockOwner(text: string): number | null {
  const [, lead, key] = (/[|>]/.test(text) && BLOCK_HEADER.exec(text)) || [];
  if (lead === undefined) return null;
  return key ? lead.length : Math.max(lead.lastIndexOf('-'), lead.length - 2);
}

/**
 * Yields the lines that are not inside a block scalar. It uses only indentation, so it works on invalid YAML
 * too.
 */
export function* linesOutsideStrings(content: string): Generator<ParsedLine> {
  const lines = content.replace(TEMPLATE_COMMENT, (text) => text.replace(/[^\n]/g, '')).split('\n');
  let ownerIndent: number | null = null;
  for (const [index, whole] of lines.entries()) {
    const text = whole.slice(0, LONGEST_LINE);
    const indent = text.search(/\S/);
    if (indent < 0) continue;
    // Go template actions (`{{ … }}`) can have any indentation, even inside a block scalar.
    if (ownerIndent !== null && (indent > ownerIndent || text.startsWith('{{', indent))) continue;
    ownerIndent = indentOfBlockOwner(text);
    yield { line: index + 1, text };
  }
}

/**
 * Finds a marker in one line of an unparsable file. Also returns the marked value if a regular expression can
 * extract it.
 */
export function looseMarkerIn(text: string): { comment: string; value: string | null } | null {
  const start = text.search(MARKER_LIKE);
  if (start < 0) return null;
  if (/^\s*(#|\/\/)/.test(text)) return null;
  const before = text.slice(0, start);
  if (/["']/.test(before.replace(CLOSED_STRING, ''))) return null;
  const value =
    /[:=-] *["']?([\w][\w./:@-]*)["']?,?\s+(?:#|\/\/)/.exec(before.slice(-LONGEST_TEXT))?.[1] ??
    null;
  return { comment: text.slice(start), value };
}
