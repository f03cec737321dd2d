import { CST, Lexer } from 'yaml';

export type Token = {
  type: CST.TokenType | null;
  source: string;
  offset: number;
  /** Lines and columns are counted from 0. */
  line: number;
  lastLine: number;
  column: number;
  /** The offset of the outermost enclosing bracket; null outside brackets. */
  flowStart: number | null;
};

const ZERO_WIDTH_TOKENS: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

export function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** The tokens of a YAML text, without its line breaks. */
export function tokenizeYaml(text: string): Token[] {
  const tokens: Token[] = [];
  const brackets: number[] = [];
  let [offset, line, lineStart] = [0, 0, 0];
  let isScalar = false;
  for (const source of new Lexer().lex(text)) {
    const type: Token['type'] = isScalar ? 'scalar' : CST.tokenType(source);
    const width = !isScalar && ZERO_WIDTH_TOKENS.includes(source) ? 0 : source.length;
    isScalar = !isScalar && source === CST.SCALAR;

    if (type === 'flow-map-start' || type === 'flow-seq-start') brackets.push(offset);
    if (type === 'flow-error-end' || (width > 0 && type !== 'newline')) {
      const lastLine = line + countLineBreaks(source.slice(0, -1));
      const column = offset - lineStart;
      tokens.push({ type, source, offset, line, lastLine, column, flowStart: brackets[0] ?? null });
    }
    if (type === 'flow-map-end' || type === 'flow-seq-end') brackets.pop();
    if (type === 'flow-error-end') brackets.length = 0;

    if (source.includes('\n')) {
      line += countLineBreaks(source);
      lineStart = offset + source.lastIndexOf('\n') + 1;
    }
    offset += width;
  }
  return tokens;
}
