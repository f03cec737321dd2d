// Builds the text of a tool's answer, and keeps it short.
import { fenceCode } from '@/lib/features/documents/markdown';
import { numeral, withoutEscapes } from '@/lib/text/words';

export const MAX_ITEMS = 10;
const MAX_LINE_LENGTH = 700;

/** A diff must reach the assistant byte for byte, so it is not cleaned or shortened like other text. */
export type Line = string | { diff: string };

function formatLine(line: Line): string {
  if (typeof line !== 'string') return fenceCode(line.diff.slice(0, -1), 'diff');
  const clean = withoutEscapes(line).replace(/\s*\n\s*/g, ' ');
  return clean.length > MAX_LINE_LENGTH ? `${clean.slice(0, MAX_LINE_LENGTH)}… (truncated)` : clean;
}

export function joinLines(...parts: (Line | Line[] | false | null | undefined)[]): string {
  return parts
    .flat()
    .flatMap((line) => (line ? formatLine(line) : []))
    .join('\n');
}

export function describeOmitted(total: number): string | false {
  return (
    total > MAX_ITEMS &&
    `And ${numeral(total - MAX_ITEMS)} more. Use a narrower filter to see them.`
  );
}
