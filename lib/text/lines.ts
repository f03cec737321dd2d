/** Longer lines are truncated, so that input with no line breaks cannot exhaust memory. */
const MAX_LINE_LENGTH = 64 * 1024;

export type TextChunks = AsyncIterable<string> | Iterable<string>;

/** Calls back with each line of a text that arrives in pieces. */
export async function forEachLine(
  pieces: TextChunks,
  onLine: (line: string) => void,
): Promise<void> {
  const emitLine = (line: string): void =>
    onLine(line.endsWith('\r') ? line.slice(0, -1) : line.slice(0, MAX_LINE_LENGTH));
  let unfinished = '';
  for await (const piece of pieces) {
    const lines = (unfinished + piece).split('\n');
    unfinished = (lines.pop() ?? '').slice(0, MAX_LINE_LENGTH);
    lines.forEach(emitLine);
  }
  if (unfinished) emitLine(unfinished);
}

/** Yields the chunks unchanged, and throws an error once their total length exceeds `limit` characters. */
export async function* limitTextSize(
  limit: number,
  pieces: TextChunks,
  errorMessage: string,
): AsyncGenerator<string> {
  let size = 0;
  for await (const piece of pieces) {
    if ((size += piece.length) > limit) throw new Error(errorMessage);
    yield piece;
  }
}
