/** A line past this is cut short, so that input with no line breaks cannot fill the memory. */
const LONGEST_LINE = 64 * 1024;

export type Pieces = AsyncIterable<string> | Iterable<string>;

/** Calls back with each line of a text that arrives in pieces. */
export async function forEachLine(pieces: Pieces, take: (line: string) => void): Promise<void> {
  const give = (line: string): void =>
    take(line.endsWith('\r') ? line.slice(0, -1) : line.slice(0, LONGEST_LINE));
  let unfinished = '';
  for await (const piece of pieces) {
    const lines = (unfinished + piece).split('\n');
    unfinished = (lines.pop() ?? '').slice(0, LONGEST_LINE);
    lines.forEach(give);
  }
  if (unfinished) give(unfinished);
}

/** Passes pieces on, and throws once they exceed `limit` characters. */
export async function* atMost(
  limit: number,
  pieces: Pieces,
  tooMuch: string,
): AsyncGenerator<string> {
  let size = 0;
  for await (const piece of pieces) {
    if ((size += piece.length) > limit) throw new Error(tooMuch);
    yield piece;
  }
}
